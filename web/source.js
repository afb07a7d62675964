// A kernel's source, with the time and waits of each role on each line.
import { card, faint, fill, h } from "#dom";
import { duration, known, plural, share } from "#format";
import { groupBy } from "#lanes";
import { table } from "#table";

// One entry for each line, in the order given, with its sites by role.
export function sourceLines(lines) {
  return [...groupBy(lines, ({ file, line, name }) => (known(line) ? `${file}:${line}` : name)).values()].map((sites) => ({
    place: known(sites[0].line) ? `${sites[0].file.split("/").at(-1)}:${sites[0].line}` : sites[0].name,
    text: sites[0].source, byRole: groupBy(sites, (site) => site.role) }));
}

function siteCell(site) {
  const part = share(site.total_ns, site.role_ns);
  return h("div", { class: `site ${site.site}`, style: `--share:${site.role_ns > 0 ? part : 0}`, title: `${duration(site.total_ns)} in all` },
    h("strong", {}, part), site.site === "wait" ? " waiting" : ` in ${plural(site.count, "turn")}`);
}

// `show(kernel)` turns to that kernel.
export function sourceCard(lines) {
  const kernels = groupBy(lines, (line) => line.kernel);
  if (kernels.size === 0) return null;
  const names = [...kernels.keys()];
  const place = h("div");
  const choice = h("select", { "aria-label": "Kernel", onchange: () => show(names[choice.selectedIndex]) },
    names.map((name) => h("option", {}, name ?? "a kernel with no name")));
  function show(name) {
    if (!kernels.has(name)) return;
    choice.selectedIndex = names.indexOf(name);
    const roles = [...new Set(kernels.get(name).map((line) => line.role))].sort();
    fill(place, table("Source", [{ title: "Line", cell: (line) => faint(line.place) },
      { title: "Source", cell: (line) => (known(line.text) ? h("code", { class: "source" }, line.text) : faint("the file could not be read")) },
      ...roles.map((role) => ({ title: role ?? "Warps", cell: (line) => line.byRole.get(role)?.map(siteCell) }))], sourceLines(kernels.get(name))));
  }
  show(lines.reduce((most, line) => (line.role_ns > most.role_ns ? line : most)).kernel);
  return { show, element: card("Source", h("div", { class: "tools" }, choice, faint("Shares are of each role's time, over all launches.")), place) };
}
