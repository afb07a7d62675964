// The cards of figures under the timeline.
import { colorOfName } from "#colors";
import { card, code, faint, fill, h, note, svg, swatch } from "#dom";
import { briefNames, bytes, count, duration, known, plural, share } from "#format";
import { measureRange } from "#measure";
import { numberColumn, table, textColumn } from "#table";

const timeColumn = (title, key) => numberColumn(title, (row) => row[key], duration);

function drawHistogram({ names, histograms }, scope, large = false) {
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
    { title: "Stack", cell: ({ stack }) => stack.length > 0 && h("details", {}, h("summary", {}, stack[0]),
      stack.slice(1).map((frame) => h("div", {}, frame))) }], variants);
}

export function devicesCard({ copies, devices, sources }) {
  return devices.length > 0 && card("Devices and copies", table("Devices", [textColumn("Device", (device) => sources[device.source].name),
    timeColumn("Busy", "busy_ns"), timeColumn("Idle", "idle_ns"), timeColumn("Not recorded", "unrecorded_ns")], devices),
    copies.length > 0 && table("Copies", [textColumn("Direction", (copy) => copy.direction), numberColumn("Count", (copy) => copy.count),
      numberColumn("Size", (copy) => copy.bytes, bytes), timeColumn("Total", "total_ns")], copies));
}

function nameColumn(rows, choose) {
  const labelOf = briefNames(rows);
  const tag = (text) => h("span", { class: "tag" }, text);
  return { title: "Name", key: (scope) => scope.name, cell: (scope) => h("button", { class: "plain", title: scope.name, onclick: () => choose(scope) },
    swatch(colorOfName(scope.name)), labelOf(scope.name),
    scope.async && tag("async"), (scope.otherLanes || scope.kind === "other lanes") && tag("other lanes")) };
}

// Kernels have no self time, and have variants. A range has no histograms.
function scopesCard(title, scopes, highlight, whole = null) {
  const chosen = h("div", { id: title === "Scopes" ? "histogram" : null });
  const choose = (scope) => {
    if (whole) fill(chosen, drawHistogram(whole, scope, true), variantsTable(scope));
    highlight(scope.name);
  };
  return scopes.length > 0 && card(title, table(title, [nameColumn(scopes, choose), numberColumn("Count", (scope) => scope.count),
    timeColumn("Total", "total_ns"), known(scopes[0].self_ns) && timeColumn("Self", "self_ns"), timeColumn("Min", "min_ns"),
    timeColumn("Median", "p50_ns"), timeColumn("99%", "p99_ns"), timeColumn("Max", "max_ns"),
    whole && { title: "Durations", cell: (scope) => !scope.otherLanes && drawHistogram(whole, scope) }].filter(Boolean), scopes, 200), chosen);
}

function rolesCard({ roles }, highlight) {
  const rows = roles.flatMap(({ key, scopes }) => scopes.map((scope) => ({ ...scope, role: key })));
  return rows.length > 0 && card("Roles", table("Roles", [textColumn("Role", (row) => row.role), nameColumn(rows, ({ name }) => highlight(name)),
    numberColumn("Count", (row) => row.count), timeColumn("Total", "total_ns"),
    numberColumn("Self, of the role", (row) => row.share, (part) => known(part) && share(part, 1))], rows, 200));
}

export function wholeCards(timeline, highlight) {
  const { summary } = timeline.trace;
  const scopes = [...summary.scopes, ...summary.other_lanes.map((scope) => ({ ...scope, otherLanes: true }))];
  return [scopesCard("Kernels", summary.kernels, highlight, timeline.whole), rolesCard(summary, highlight),
    scopesCard("Scopes", scopes, highlight, timeline.whole), launchesCard(timeline, summary.launches)];
}

export function rangeCards(timeline, highlight) {
  const { summary } = timeline.trace;
  const [from, to] = timeline.range;
  const { rows, missing } = measureRange(timeline.covering(from, to), summary.sources, timeline.range);
  const kernels = new Set(summary.kernels.map(({ name }) => name));
  const command = code(`accelscope trace summary --from ${Math.floor(from)}ns --to ${Math.ceil(to)}ns`);
  return [h("div", { class: "card", id: "range" }, h("div", { class: "tools" }, h("strong", {}, `${duration(to - from)} selected`),
    faint(`from ${count(Math.round(from))} ns. What touches it counts whole in these tables.`),
    h("button", { onclick: () => timeline.frameAround(from, to) }, "Zoom to it"), h("button", { onclick: () => timeline.select(null) }, "Clear")),
    missing > 0 && h("p", { class: "bad" }, `Left out: ${plural(missing, "row")} that this page holds only as a summary. `, command, " counts all.")),
  scopesCard("Kernels", rows.filter((row) => row.onStream && kernels.has(row.name)), highlight),
  scopesCard("Copies and gaps", rows.filter((row) => row.onStream && !kernels.has(row.name)), highlight),
  scopesCard("Scopes", rows.filter((row) => !row.onStream), highlight),
  launchesCard(timeline, summary.launches.filter((launch) => launch.start_ns <= to && launch.start_ns + launch.duration_ns >= from))];
}

export function findingsCard(timeline) {
  const { findings } = timeline.trace.summary;
  const show = ({ from_ns, to_ns }) => {
    timeline.select([from_ns, to_ns]);
    timeline.frameAround(from_ns, to_ns);
    timeline.canvas.focus();
  };
  return findings.length > 0 && card("Findings", h("ul", { class: "findings", "aria-label": "Findings" }, findings.map((finding) =>
    h("li", {}, h("strong", {}, finding.kind), ": ", finding.evidence, " ",
      finding.to_ns > finding.from_ns && h("button", { onclick: () => show(finding) }, "Show")))));
}

export function diffCard({ scopes, peaks, warnings }, highlight) {
  const signed = (percent) => `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%`;
  const side = (title, key) => numberColumn(title, (row) => row[key], (time) => (known(time) ? duration(time) : "absent"));
  const change = ({ change_percent, noise_percent }) => known(change_percent) && h("span",
    { class: known(noise_percent) && Math.abs(change_percent) > noise_percent && (change_percent > 0 ? "bad" : "good") }, signed(change_percent));
  return card("Changes in total time", warnings.map((warning) => note(warning)), table("Changes", [nameColumn(scopes, ({ name }) => highlight(name)),
    textColumn("Kind", (row) => row.kind), numberColumn("Count before", (row) => row.count_before), numberColumn("Count after", (row) => row.count_after),
    side("Before", "before_ns"), side("After", "after_ns"), { ...numberColumn("Change", (row) => row.change_percent), cell: change },
    numberColumn("Noise", (row) => row.noise_percent, (percent) => (known(percent) ? `±${percent.toFixed(1)}%` : "unknown"))], scopes, 200),
  peaks.length > 0 && table("Peak memory", [textColumn("Peak memory", (peak) => peak.device),
    numberColumn("Before", (peak) => peak.before_bytes, bytes), numberColumn("After", (peak) => peak.after_bytes, bytes)], peaks));
}

function launchesCard(timeline, listed) {
  const { summary, launches } = timeline.trace;
  const show = (launch) => {
    timeline.openLaunch(launch);
    timeline.canvas.focus();
  };
  const column = (title, key, format) => numberColumn(title, (launch) => launch[key], format);
  return listed.length > 0 && card("Launches", table("Launches", [
    { title: "Launch", key: (launch) => launch.launch, cell: (launch) => h("button", { onclick: () => show(launch) }, `Open ${launch.launch}`) },
    ...(summary.launches.some(({ name }) => name) ? [textColumn("Kernel", (launch) => launch.name)] : []),
    column("Start", "start_ns", duration), column("Duration", "duration_ns", duration), column("Events", "events"), column("SMs", "sms"),
    column("Stalled", "stall_ns", duration), column("Dropped", "dropped")], listed, 100),
    launches > summary.launches.length && note(`${count(launches - summary.launches.length)} later launches are not listed.`));
}

export function marksCard(summary) {
  const marks = [...summary.counters, ...summary.gauges, ...summary.values, ...summary.instants]
    .filter(({ kind, name }) => kind !== "role" && !summary.lines.some((line) => line.name === name));
  const figure = (title, key) => ({ ...numberColumn(title, (mark) => mark[key]), cell: (mark) =>
    known(mark[key]) && (summary.sources[mark.source]?.kind === "memory" ? bytes : count)(mark[key]) });
  return marks.length > 0 && card("Counters and marks", table("Marks", [textColumn("Name", (mark) => mark.name),
    textColumn("Kind", (mark) => mark.kind), numberColumn("Count", (mark) => mark.count),
    figure("Sum", "sum"), figure("Min", "min"), figure("Max", "max")], marks, 100));
}
