// Every device at a glance: its verdict, its load over time and whose work it does.
import { data } from "#data";
import { brokenBackends, card, code, deviceTitle, fill, h, keepScrolling, loudTag, note, svg } from "#dom";
import { bytes, count, known } from "#format";
import { table } from "#table";

const HISTORY_LENGTH = 300;
const MOST_LISTED = 200;
export const histories = new Map();

const shareTaken = ({ free_bytes, total_bytes }) => (known(free_bytes) && total_bytes ? 1 - free_bytes / total_bytes : null);
const percent = (value) => (known(value) ? `${Math.round(value)}%` : "unknown");

export function remember(machine) {
  for (const device of [...machine.devices.filter(({ id }) => id !== "host"), machine.host]) {
    const { memory = [], utilization = [] } = histories.get(device.id) ?? {};
    const busy = known(device.utilization_percent) ? device.utilization_percent / 100 : null;
    histories.set(device.id, {
      memory: [...memory, shareTaken(device.memory)].slice(-HISTORY_LENGTH),
      utilization: [...utilization, busy].slice(-HISTORY_LENGTH),
    });
  }
}

export function drawHistory(id, label, ...kinds) {
  const line = (kind) => {
    const shares = histories.get(id)?.[kind] ?? [];
    const points = shares.map((share, index) => !known(share) ? "" :
      `${known(shares[index - 1]) ? "L" : "M"}${HISTORY_LENGTH - shares.length + index} ${38 - 36 * share}h1`);
    return svg("path", { class: kind, d: points.join("") });
  };
  return svg("svg", { class: "history", role: "img", "aria-label": label, viewBox: `0 0 ${HISTORY_LENGTH} 40`, preserveAspectRatio: "none" },
    kinds.map(line));
}

export function workloadOf(process) {
  if (known(process.job)) return `job ${process.job}`;
  if (known(process.pod)) return `pod ${process.namespace}/${process.pod}`;
  if (known(process.pod_uid)) return `pod ${process.pod_uid}`;
  return known(process.container) ? `container ${process.container.slice(0, 12)}` : null;
}

// A partition's processes are its device's too, and are listed once.
function processesOn(device) {
  const listOf = (on) => (on.processes ?? []).map((process, index) => ({ on, process, index }));
  const inParts = device.partitions.flatMap(listOf);
  return inParts.length ? inParts : listOf(device);
}

function ownersText(device) {
  const uses = processesOn(device);
  if (uses.length === 0) return known(device.processes) ? "No process" : "Processes unknown";
  const owners = new Set(uses.map(({ process }) =>
    [process.user, workloadOf(process)].filter(known).join(", ") || (process.name ?? `PID ${process.pid}`)));
  return [...owners].slice(0, 2).join("; ") + (owners.size > 2 ? ` and ${owners.size - 2} more` : "");
}

const VERDICTS = ["healthy", "warning", "failing"];
const verdictOf = (device) => VERDICTS.find((one) => one === device.health?.verdict) ?? "unknown";

function deviceTile(device) {
  const verdict = verdictOf(device);
  const { memory } = device;
  const figure = (value, unit) => known(value) && h("span", {}, `${Math.round(value)} ${unit}`);
  const reasons = (device.health?.reasons ?? []).join("; ");
  return h("div", { class: `card tile ${verdict}`, role: "group", "aria-label": `${device.id}, ${verdict}` },
    h("h2", {}, h("span", { class: `verdict ${verdict}` }, verdict), deviceTitle(device)),
    reasons && h("p", { class: "reasons", title: reasons }, reasons),
    verdict === "failing" && note([device.uuid, device.pci].filter(known).join(" at ")),
    h("div", { class: "ends" }, h("span", { class: "utilization" },
      known(device.utilization_percent) ? `${percent(device.utilization_percent)} busy` : "Load unknown"),
      h("span", { class: "memory" }, known(memory.free_bytes) ? `${bytes(memory.free_bytes)} free of ${bytes(memory.total_bytes)}` : "Free memory unknown")),
    drawHistory(device.id, "Utilisation and memory in use over time", "memory", "utilization"),
    h("div", { class: "tools faint" }, figure(device.power_watts, "W"), figure(device.temperature_celsius, "°C"), figure(device.clock_mhz, "MHz"),
      device.throttle_reasons?.length > 0 && h("span", {}, device.throttle_reasons.join(", "))),
    h("p", { class: "owners" }, ownersText(device), device.held_idle && loudTag("held but idle")));
}

export function showOverview(view) {
  const { devices, backends } = data.machine;
  const uses = devices.flatMap(processesOn).sort((a, b) => (b.process.memory_bytes ?? 0) - (a.process.memory_bytes ?? 0));
  const events = devices.flatMap((device) => (device.health?.events ?? []).map((event) => ({ device, ...event })))
    .sort((a, b) => b.unix_time_ms - a.unix_time_ms);
  const column = (title, cell, right = false) => ({ title, cell, right });
  keepScrolling(view, () => fill(view, brokenBackends(backends),
    devices.length === 0 && note("No accelerator was found. ", code("accelscope doctor"), " says why."),
    h("div", { class: "tiles" }, devices.map(deviceTile)),
    uses.length > 0 && card("Processes", table("Processes", [column("Device", ({ on }) => on.id), column("PID", ({ process }) => process.pid),
      column("Name", ({ process }) => process.name ?? "unknown"), column("User", ({ process }) => process.user ?? "unknown"),
      column("Job or pod", ({ process }) => workloadOf(process)), column("Utilisation", ({ process }) => percent(process.utilization_percent), true),
      column("Memory", ({ process }) => bytes(process.memory_bytes), true)], uses.slice(0, MOST_LISTED)),
      uses.length > MOST_LISTED && note(`The largest ${MOST_LISTED} of ${count(uses.length)}.`)),
    events.length > 0 && card("Events", table("Events", [column("Time", (event) => new Date(event.unix_time_ms).toLocaleString()),
      column("Device", (event) => event.device.id), column("Event", (event) => (event.kind === "xid" ? `Xid ${event.code}` : event.kind)),
      column("Message", (event) => event.text)], events))));
}
