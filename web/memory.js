// What each device's memory holds, and where each figure comes from.
import { colorOf } from "#colors";
import { data } from "#data";
import { card, deviceTitle, facts, faint, fill, h, keepScrolling, note, reading } from "#dom";
import { bandwidth, bytes, known, withUnit } from "#format";
import { drawHistory, workloadOf } from "#overview";
import { table } from "#table";

function memoryShares(device) {
  const { memory } = device;
  const split = known(memory.unattributed_bytes);
  const share = (name, kind, size = memory[`${kind}_bytes`], color = null) => ({ name, kind, size, color });
  return [share("Reserved", "reserved"),
    ...(split ? device.processes ?? [] : []).map((process, index) =>
      share(`${process.name ?? "process"} (${process.pid})`, "process", process.memory_bytes, colorOf(index * 2))),
    split ? share("Unattributed", "unattributed") : share("Used", "used"), share("Free", "free")].filter(({ size }) => size > 0);
}

function drawBar(device, thin = false) {
  if (!known(device.memory.free_bytes)) return null;
  const shares = memoryShares(device);
  const paint = ({ color }) => (color ? `background:${color}` : "");
  const text = ({ name, size }) => `${name} ${bytes(size)}`;
  return [h("div", { class: thin ? "bar thin" : "bar", role: "img", "aria-label": shares.map(text).join(", ") },
      shares.map((share) => h("div", { class: share.kind, title: text(share), style: `flex:${share.size} 0 0;${paint(share)}` }))),
    !thin && h("div", { class: "tools" }, shares.slice(-12).map((share) =>
      h("span", {}, h("span", { class: `swatch ${share.kind}`, style: paint(share) }), text(share))))];
}

function memoryCard(device) {
  const fact = (name, path, format) => [name, reading(device, path, format)];
  const section = (title, rows, columns) => rows?.length > 0 &&
    [h("h3", {}, title), table(title, columns.map(([name, cell]) => ({ title: name, cell })), rows)];
  const module = (key, format) => (one) => reading(device, `memory.modules.${device.memory.modules.indexOf(one)}.${key}`, format);
  const processes = [device, ...device.partitions].flatMap((on) => (on.processes ?? []).map((process, index) => ({ on, process, index })));
  const ofProcess = (key, format) => ({ on, index }) => reading(on, `processes.${index}.${key}`, format);
  return card([deviceTitle(device), device.memory.unified && h("span", { class: "tag" }, "shares the host's memory")],
    drawBar(device), data.poll_ms > 0 && drawHistory(device.id, "Memory in use over time", "memory"),
    facts([fact("Total", "memory.total_bytes", bytes), fact("Free", "memory.free_bytes", bytes),
      fact("Used", "memory.used_bytes", bytes), fact("Reserved", "memory.reserved_bytes", bytes),
      fact("Unattributed", "memory.unattributed_bytes", bytes), fact("Type", "memory.type"),
      fact("Highest clock", "memory.max_clock_mhz", withUnit("MHz")), fact("Bus width", "memory.bus_width_bits", withUnit("bits")),
      fact("Peak bandwidth", "memory.peak_bytes_per_second", bandwidth), fact("Utilisation", "utilization_percent", withUnit("%")),
      fact("Power", "power_watts", withUnit("W")), fact("Temperature", "temperature_celsius", withUnit("°C")),
      fact("Processes", "processes", (list) => list.length)]),
    section("Processes", processes, [["PID", ({ process }) => process.pid], ["On", ({ on }) => on.id],
      ["Memory", ofProcess("memory_bytes", bytes)], ["Name", ofProcess("name")],
      ["Owner", ({ process }) => [process.user, workloadOf(process)].filter(known).join(", ")]]),
    section("Partitions", device.partitions, [["Id", (one) => one.id], ["Total", (one) => reading(one, "memory.total_bytes", bytes)],
      ["Free", (one) => bytes(one.memory.free_bytes)], ["", (one) => drawBar(one, true)]]),
    device.partitions.filter((one) => (one.memory.shared_pool ?? one.id) !== one.id)
      .map((one) => note(`${one.id} has the same memory as ${one.memory.shared_pool}.`)),
    [...new Set(device.partitions.map((one) => one.unknown?.["memory.free_bytes"]))].filter(known)
      .map((reason) => note(`A partition's free memory is unknown (${reason}).`)),
    section("Modules", device.memory.modules, [["Name", (one) => [one.name, !one.on_device && faint(" (system memory)")]],
      ["Total", module("total_bytes", bytes)], ["Free", module("free_bytes", bytes)], ["Clock", module("max_clock_mhz", withUnit("MHz"))],
      ["Bus", module("bus_width_bits", withUnit("bits"))], ["Peak", module("peak_bytes_per_second", bandwidth)]]));
}

export function showMemory(view) {
  const { devices, host } = data.machine;
  keepScrolling(view, () => fill(view, h("div", { class: "cards" }, [...devices.filter(({ id }) => id !== "host"), host].map(memoryCard))));
}
