// The timeline view: its tools, and the tables of scopes and launches under the canvas.
let timeline = null;

function drawHistogram(scope, large = false) {
  const { names, histograms } = data.trace.timeline;
  const { edges, counts } = histograms[2 * names.indexOf(scope.name) + Boolean(scope.async)] ?? {};
  if (!counts) return null;
  const slots = Math.max(counts.length, large ? 1 : 16);
  const most = Math.max(...counts);
  const [low, high] = [duration(edges[0]), duration(edges.at(-1))];
  const drawing = svg("svg", { class: large ? "histogram large" : "histogram", width: 110, height: 16, role: "img",
    "aria-label": `Durations from ${low} to ${high}`, viewBox: `0 0 ${slots} 100`, preserveAspectRatio: "none" },
    counts.map((number, index) => {
      const height = Math.max(large ? 1 : 6, 100 * number / most);
      return number > 0 && svg("rect", { x: index + 0.05, width: 0.9, y: 100 - height, height }, large &&
        svg("title", {}, `${count(number)} from ${duration(edges[index])} to ${duration(edges[index + 1])}`));
    }));
  return !large ? drawing : [h("h3", {}, scope.name), drawing,
    h("div", { class: "ends faint" }, h("span", {}, low), `log scale; the tallest bar is ${count(most)}`, h("span", {}, high))];
}

function variantsTable({ variants = [] }) {
  const describe = ({ attributes }) => Object.entries(attributes).map((entry) => entry.join(" ")).join(", ");
  return variants.length > 0 && table("Variants", [textColumn("Shape", describe), numberColumn("Count", (variant) => variant.count),
    numberColumn("Total", (variant) => variant.total_ns, duration),
    { title: "Stack", cell: ({ stack }) => stack.length > 0 && h("details", {}, h("summary", {}, stack[0]), stack.slice(1).map((frame) => h("div", {}, frame))) }], variants);
}

function devicesCard({ copies, devices, sources }) {
  const time = (title, key) => numberColumn(title, (row) => row[key], duration);
  return devices.length > 0 && card("Devices and copies", table("Devices", [textColumn("Device", (device) => sources[device.source].name),
    time("Busy", "busy_ns"), time("Idle", "idle_ns"), time("Not recorded", "unrecorded_ns")], devices),
    copies.length > 0 && table("Copies", [textColumn("Direction", (copy) => copy.direction), numberColumn("Count", (copy) => copy.count),
      numberColumn("Size", (copy) => copy.bytes, bytes), time("Total", "total_ns")], copies));
}

// Kernels have no self time, and have variants.
function scopesCard(title, scopes, searchBox) {
  const chosen = h("div", { id: title === "Scopes" ? "histogram" : "kernel" });
  const choose = (scope) => {
    fill(chosen, drawHistogram(scope, true), variantsTable(scope));
    timeline.search(searchBox.value = searchBox.value === scope.name ? "" : scope.name);
  };
  const time = (title, key) => numberColumn(title, (scope) => scope[key], duration);
  return scopes.length > 0 && card(title, table(title, [
    { title: "Name", key: (scope) => scope.name, cell: (scope) => h("button", { class: "plain", onclick: () => choose(scope) },
      swatch(colorOf(timeline.rank(scope.name))), scope.name, scope.async && h("span", { class: "tag" }, "async")) },
    numberColumn("Count", (scope) => scope.count), time("Total", "total_ns"), ...(known(scopes[0].self_ns) ? [time("Self", "self_ns")] : []), time("Min", "min_ns"),
    time("Median", "p50_ns"), time("99%", "p99_ns"), time("Max", "max_ns"),
    { title: "Durations", cell: (scope) => drawHistogram(scope) }], scopes, 200), chosen);
}

function launchesCard({ summary, launches }) {
  const show = (launch) => {
    timeline.frameAround(launch.start_ns, launch.start_ns + launch.duration_ns);
    timeline.canvas.focus();
  };
  const column = (title, key, format) => numberColumn(title, (launch) => launch[key], format);
  return launches > 0 && card("Launches", table("Launches", [
    { title: "Launch", key: (launch) => launch.launch, cell: (launch) => h("button", { onclick: () => show(launch) }, `Show ${launch.launch}`) },
    ...(summary.launches.some(({ name }) => name) ? [textColumn("Kernel", (launch) => launch.name)] : []),
    column("Start", "start_ns", duration), column("Duration", "duration_ns", duration), column("Events", "events"), column("SMs", "sms"),
    column("Stalled", "stall_ns", duration), column("Dropped", "dropped")], summary.launches, 100),
    launches > summary.launches.length && note(`${count(launches - summary.launches.length)} later launches are not listed.`));
}

function marksCard(summary) {
  const marks = [...summary.counters, ...summary.gauges, ...summary.values, ...summary.instants];
  const figure = (title, key) => ({ ...numberColumn(title, (mark) => mark[key]), cell: (mark) =>
    known(mark[key]) && (summary.sources[mark.source]?.kind === "memory" ? bytes : count)(mark[key]) });
  return marks.length > 0 && card("Counters and marks", table("Marks", [textColumn("Name", (mark) => mark.name),
    textColumn("Kind", (mark) => mark.kind), numberColumn("Count", (mark) => mark.count),
    figure("Sum", "sum"), figure("Min", "min"), figure("Max", "max")], marks, 100));
}

function timelineTools(searchBox) {
  const button = (text, label, onclick) => h("button", { "aria-label": label, onclick }, text);
  const group = (event) => {
    timeline.depth = event.target.selectedIndex;
    timeline.toggled.clear();
    timeline.layOut();
  };
  return h("div", { class: "tools" }, searchBox,
    data.trace.launches > 0 && h("label", {}, "Rows ", h("select", { onchange: group }, ["SM", "block", "warp"].map((name) => h("option", {}, name)))),
    button("+", "Zoom in", () => timeline.zoom(0.5)), button("−", "Zoom out", () => timeline.zoom(2)),
    button("All", "Show all", () => timeline.view(0, timeline.end)),
    h("label", {}, h("input", { type: "checkbox", onchange(event) { timeline.textures = event.target.checked; timeline.drawSoon(); } }), " Patterns"),
    data.trace.summary.scopes.length <= 10 && data.trace.summary.scopes.map(({ name }) =>
      faint(swatch(colorOf(timeline.rank(name))), name.length > 18 ? name.slice(0, 17) + "…" : name)));
}

function showTimeline(view) {
  const { trace } = data;
  if (timeline) return timeline.resize();
  if (!trace) return fill(view, card("No trace", note("Give one to ", code("accelscope report"), " or ", code("serve"), ". ", code("accelscope demo"), " records one.")));
  const { summary } = trace;
  timeline = new Timeline(trace);
  const searchBox = h("input", { type: "search", "aria-label": "Search scopes", placeholder: "Search scopes",
    oninput: (event) => timeline.search(event.target.value), onkeydown: (event) => event.key === "Enter" && timeline.findNext() });
  fill(view, card([trace.file, " ", faint(`${plural(summary.events, "event")} over ${duration(summary.span_ns)}, ` +
      `${count(summary.dropped)} dropped, ${plural(summary.stalls, "stall")}`), summary.simulated && loudTag("simulated")],
    summary.warnings.slice(0, 8).map((warning) => h("p", { class: "bad" }, warning)),
    timelineTools(searchBox), timeline.canvas, timeline.readout, timeline.stack, timeline.detail,
    h("p", { id: "keys", class: "faint" }, "Wheel or + − zooms, drag or arrows move, 0 shows all, click or Enter opens a row, n finds the next. ",
      summary.stalls > 0 && "Red hatching is a stall. ", summary.dropped > 0 && "A capped red line is a drop.")),
    scopesCard("Kernels", summary.kernels, searchBox), scopesCard("Scopes", summary.scopes, searchBox),
    trace.ledgers.books.map(ledgerCard),
    h("div", { class: "cards" }, devicesCard(summary), launchesCard(trace), marksCard(summary)));
  timeline.layOut();
}
