// Helpers for all views. Text reaches the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, which stay apart under colour blindness, and a few between them.
const COLORS = ["#56b4e9", "#e69f00", "#2fb88f", "#cc79a7", "#e3d534", "#5b8def", "#ee7b3c",
                "#a3acb9", "#9ccc65", "#b39ddb", "#c9a27e"];
const colorOf = (index) => COLORS[index % COLORS.length];
const range = (count) => Array.from({ length: count }, (_, index) => index);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const known = (value) => value !== null && value !== undefined;

function printable(text) {
  return String(text).replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => "\\x" + character.charCodeAt(0).toString(16).padStart(2, "0"));
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (known(child) && child !== false) element.append(child instanceof Node ? child : printable(child));
  }
  return element;
}

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (known(value) && value !== false) element.setAttribute(name, printable(value));
  }
  return fill(element, children);
}

const h = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const faint = (...children) => h("span", { class: "faint" }, children);
const code = (text) => h("code", {}, text);
const note = (...children) => h("p", { class: "faint" }, children);
const card = (title, ...children) => h("div", { class: "card" }, h("h2", {}, title), children);
const swatch = (color) => h("span", { class: "swatch", style: `background:${color}` });
const loudTag = (text) => h("span", { class: "tag loud" }, text);

function scaled(value, base, units, text) {
  if (!known(value)) return "unknown";
  let unit = 0;
  for (; Math.abs(value) >= base && unit < units.length - 1; ++unit) value /= base;
  return `${text(value, unit)} ${units[unit]}`;
}
const threeDigits = (value) => Number(value.toPrecision(3));
const bytes = (value) =>
  scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], (size, unit) => size.toFixed(unit ? 1 : 0));
const duration = (value) => scaled(value, 1000, ["ns", "µs", "ms", "s"], threeDigits);
const bandwidth = (value) => scaled(value, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"], threeDigits);
const count = (value) => (known(value) ? value.toLocaleString("en-US") : "unknown");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const withUnit = (unit) => (value) => (known(value) ? `${count(value)} ${unit}` : "unknown");

// A value with its source, or the reason for its absence. Null if it was not read.
function reading(device, path, format = String) {
  const value = path.split(".").reduce((object, key) => object?.[key], device);
  if (value === undefined) return null;
  if (value === null) return faint(`unknown (${device.unknown?.[path] ?? "no reason given"})`);
  return [format(value), h("span", { class: "tag" }, device.sources?.[path] ?? "recorded")];
}

const facts = (pairs) => h("dl", {},
  pairs.filter(([, value]) => known(value)).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

const deviceTitle = (device) =>
  [device.id, " ", faint(device.name ?? "unknown model"), device.simulated && loudTag("simulated")];

const brokenBackends = (backends) => backends.filter(({ state }) => state !== "ok" && state !== "absent").map((backend) =>
  h("p", { class: "bad" }, `${backend.name}: ${backend.state}: ${backend.detail}. ${backend.advice}`));

function keepScrolling(view, redraw) {
  const scrolled = [...view.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  redraw();
  view.querySelectorAll(".scroll").forEach((box, index) => box.scrollTo(...(scrolled[index] ?? [0, 0])));
}

// A column is {title, cell, key, right}. One with a key sorts.
function table(label, columns, rows, most = 500) {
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
const textColumn = (title, key) => ({ title, key: (row) => key(row) ?? "", cell: (row) => key(row) ?? "unknown" });
const numberColumn = (title, key, format = count) =>
  ({ title, key: (row) => key(row) ?? -1, right: true, cell: (row) => format(key(row)) });
