// Tables that sort.
import { fill, h, note } from "#dom";
import { count } from "#format";

// A column is {title, cell, key, right}. One with a key sorts.
export function table(label, columns, rows, most = 500) {
  const body = h("tbody");
  const align = (column) => ({ class: column.right && "right" });
  const show = (list) => fill(body, list.slice(0, most).map((row) =>
    h("tr", {}, columns.map((column) => h("td", align(column), column.cell(row))))));
  const heads = columns.map((column, index) => h("th", { scope: "col", ...align(column) },
    column.key ? h("button", { class: "plain", onclick: () => sort(index) }, column.title) : column.title));
  function sort(index) {
    const { key, right } = columns[index];
    const before = heads[index].getAttribute("aria-sort");
    const sign = (before ? before === "ascending" : right) ? -1 : 1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    show([...rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b)))));
  }
  show(rows);
  return h("div", { class: "scroll" },
    h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, heads)), body),
    rows.length > most && note(`The first ${most} of ${count(rows.length)}; sort to see others.`));
}
export const textColumn = (title, key) => ({ title, key: (row) => key(row) ?? "", cell: (row) => key(row) ?? "unknown" });
export const numberColumn = (title, key, format = count) =>
  ({ title, key: (row) => key(row) ?? -1, right: true, cell: (row) => format(key(row)) });
