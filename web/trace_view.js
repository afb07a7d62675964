// The timeline view: the canvas with its tools, and the cards under it, kept in step with the URL.
import { formatAddress } from "#address";
import { colorOfName } from "#colors";
import { data } from "#data";
import { card, code, faint, fill, h, loudTag, note, swatch } from "#dom";
import { briefNames, count, duration, known, plural } from "#format";
import { ledgerCard } from "#ledger";
import { sourceCard } from "#source";
import { Timeline } from "#timeline";
import { devicesCard, diffCard, findingsCard, marksCard, rangeCards, wholeCards } from "#trace_tables";

export let timeline = null;
export let before = null;  // The baseline's, when two runs are compared.
let restore = null;

const both = () => [before, timeline].filter(known);

function legend(named) {
  const labelOf = briefNames(named);
  const cut = (label) => (label.length > 24 ? label.slice(0, 23) + "…" : label);
  return named.map(({ name }) => faint(swatch(colorOfName(name)), cut(labelOf(name))));
}

function tools(searchBox, rowChoice) {
  const button = (text, label, onclick) => h("button", { "aria-label": label, onclick }, text);
  const { kernels, scopes } = data.trace.summary;
  const texture = (event) => both().forEach((one) => one.useTextures(event.target.checked));
  return h("div", { class: "tools" }, searchBox, data.trace.launches > 0 && h("label", {}, "Rows ", rowChoice),
    button("+", "Zoom in", () => timeline.zoom(0.5)), button("−", "Zoom out", () => timeline.zoom(2)),
    button("All", "Show all", () => timeline.view(0, timeline.end)),
    h("label", {}, h("input", { type: "checkbox", onchange: texture }), " Patterns"),
    legend([kernels, scopes].filter(({ length }) => length <= 10).flat()));
}

function heading({ file, summary }, side) {
  return [side && faint(`${side} `), file, " ", faint(`${plural(summary.events, "event")} over ${duration(summary.span_ns)}, ` +
    `${count(summary.dropped)} dropped, ${plural(summary.stalls, "stall")}`), summary.simulated && loudTag("simulated")];
}

function canvasCard(one, side, ...above) {
  const { summary } = one.trace;
  return card(heading(one.trace, side), summary.warnings.slice(0, 8).map((warning) => h("p", { class: "bad" }, warning)),
    above, one.canvas, one.readout, one.details, one.detail,
    one === timeline && h("p", { id: "keys", class: "faint" },
      "Wheel or + − zooms, Shift and drag or arrows move, 0 shows all. Drag to measure, click for details or to open a row, n finds the next. ",
      summary.stalls > 0 && "Red hatching is a stall. ", summary.dropped > 0 && "A capped red line is a drop."));
}

// A page inside a notebook has no address of its own.
function keepAddress() {
  if (location.protocol === "about:" || document.getElementById("timeline-view").hidden) return;
  history.replaceState(null, "", formatAddress("timeline", timeline.state()));
}

function build(view) {
  const { trace } = data;
  const end = Math.max(trace.timeline.to, data.before?.timeline.to ?? 0, 10);
  const options = { end, fetches: data.poll_ms > 0, share: data.before ? 0.5 : 1 };
  timeline = new Timeline(trace, options);
  before = data.before && new Timeline(data.before, options);
  for (const id of ["canvas", "readout", "detail", "details"]) timeline[id].id = id;

  const search = (text) => both().forEach((one) => one.search(searchBox.value = text));
  const searchBox = h("input", { type: "search", "aria-label": "Search scopes", placeholder: "Search scopes",
    oninput: () => search(searchBox.value), onkeydown: (event) => event.key === "Enter" && timeline.findNext() });
  const rowChoice = h("select", { onchange: () => both().forEach((one) => one.openTo(rowChoice.selectedIndex)) },
    ["SM", "block", "warp"].map((name) => h("option", {}, name)));
  const highlight = (name) => search(searchBox.value === name ? "" : name);
  const source = sourceCard(trace.summary.lines);
  const tables = h("div");
  const showTables = () => fill(tables, timeline.range ? rangeCards(timeline, highlight) : wholeCards(timeline, highlight));

  let timer = null;
  for (const one of both()) {
    const other = both().find((each) => each !== one);
    one.onChange = (what) => {
      if (what === "view") other?.view(one.from, one.to);
      if (what === "range") other?.select(one.range);
      if (one === timeline && (what === "range" || (what === "window" && one.range))) showTables();
      if (one === timeline && what === "launch") source?.show(one.launch?.name);
      clearTimeout(timer);
      timer = setTimeout(keepAddress, 150);
    };
  }
  restore = (state) => {
    both().forEach((one) => one.restore(one === timeline ? state : { ...state, toggled: [], launch: null }));
    searchBox.value = state.query;
    rowChoice.selectedIndex = state.depth;
  };
  showTables();
  const controls = tools(searchBox, rowChoice);
  fill(view, before && canvasCard(before, "Before", controls), canvasCard(timeline, before && "After", !before && controls),
    data.diff && diffCard(data.diff, highlight), findingsCard(timeline), source?.element, tables,
    trace.ledgers.books.map((book) => ledgerCard(book, trace.ledgers, () => timeline.drawSoon())),
    h("div", { class: "cards" }, devicesCard(trace.summary), marksCard(trace.summary)));
  both().forEach((one) => one.layOut());
}

// Without a `state`, it stays as it was.
export function showTimeline(view, state) {
  if (!data.trace) {
    fill(view, card("No trace", note("Give one to ", code("accelscope report"), " or ", code("serve"), ". ", code("accelscope demo"), " records one.")));
    return;
  }
  timeline ? resizeTimeline() : build(view);
  if (state) restore(state);
}

export const resizeTimeline = () => both().forEach((one) => one.resize());
