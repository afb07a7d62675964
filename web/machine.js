// The host, its NUMA nodes, its devices and their links.
import { chipWithModes } from "#chip";
import { data } from "#data";
import { brokenBackends, card, code, deviceTitle, facts, fill, h, note, reading, svg } from "#dom";
import { bandwidth, bytes, known, plural } from "#format";

function drawTopology(machine) {
  const STEP = 136;
  const groups = new Map(machine.numa_nodes.map((node) => [node.index, { node, devices: [] }]));
  for (const device of machine.devices) {
    const index = device.numa_node ?? null;
    if (!groups.has(index)) groups.set(index, { node: { index }, devices: [] });
    groups.get(index).devices.push(device);
  }
  const width = STEP * Math.max(2, [...groups.values()].reduce((sum, group) => sum + Math.max(1, group.devices.length), 0));
  const cut = (text) => (text.length > 15 ? text.slice(0, 14) + "…" : text);
  const box = (x, y, title, detail) => svg("g", {}, svg("title", {}, `${title}: ${detail}`),
    svg("rect", { x: x - 63, y, width: 126, height: 42, rx: 7 }),
    svg("text", { x, y: y + 18, "font-weight": 600 }, cut(title)), svg("text", { x, y: y + 33, opacity: 0.75 }, cut(detail)));
  const wire = (x1, x2, y) => svg("path", { d: `M${x1} ${y}v12H${x2}v12` });
  const shapes = [box(width / 2, 1, machine.host.name ?? "Host", `RAM ${bytes(machine.host.memory.total_bytes)}`)];
  const places = new Map();
  let left = groups.size === 1 && machine.devices.length < 2 ? STEP / 2 : 0;
  for (const { node, devices } of groups.values()) {
    const span = STEP * Math.max(1, devices.length);
    const x = left + span / 2;
    shapes.push(wire(width / 2, x, 43), box(x, 67, known(node.index) ? `NUMA node ${node.index}` : "NUMA unknown",
      known(node.cpus) ? `CPUs ${node.cpus}` : plural(devices.length, "device")));
    devices.forEach((device, index) => {
      const at = left + STEP * (index + 0.5);
      places.set(device.id, at);
      shapes.push(wire(x, at, 109), box(at, 133, device.id, device.simulated ? "simulated" : device.chip ?? device.name ?? "unknown"));
    });
    left += span;
  }
  let height = machine.devices.length ? 178 : 112;
  for (const device of machine.devices) {
    for (const link of device.links ?? []) {
      const [from, to] = [places.get(device.id), places.get(link.peer)];
      if (!known(to)) continue;
      const sag = 16 + Math.min(110, Math.abs(to - from) / 8);
      height = Math.max(height, 180 + sag * 0.75);
      shapes.push(svg("path", { class: "link", d: `M${from} 175C${from} ${175 + sag} ${to} ${175 + sag} ${to} 175` },
        svg("title", {}, `${device.id} to ${link.peer}: ${link.type}`)));
    }
  }
  return h("div", { class: "scroll" }, svg("svg",
    { class: "topology", role: "img", "aria-label": "Topology", viewBox: `0 0 ${width} ${height}`, width, style: `min-width:${width * 0.75}px` }, shapes));
}

function linksText(links) {
  const peers = new Map();
  for (const link of links) {
    const kind = link.type + (known(link.bytes_per_second) ? ` at ${bandwidth(link.bytes_per_second)}` : "");
    peers.set(kind, [...(peers.get(kind) ?? []), link.peer]);
  }
  return [...peers].map(([kind, ids]) => `${kind} to ${ids.join(", ")}`).join("; ") || "none";
}

function deviceCard(device, chips) {
  const chip = chips.find((one) => one.chip === device.chip);
  const fact = (name, path, format) => [name, reading(device, path, format)];
  return card(deviceTitle(device), chip ? chipWithModes(chip, device) : note("The catalog does not have this chip, so it is not drawn."),
    facts([fact("Architecture", "arch"), fact("Compute units", "compute_units"), fact("Memory", "memory.total_bytes", bytes),
      fact("PCI", "pci"), fact("UUID", "uuid"), fact("Links", "links", linksText)]));
}

// A trace describes its devices, which may be in another machine.
function recordedDevices(machine) {
  const seen = new Set(machine.devices.map((device) => device.uuid));
  return (data.trace?.summary.sources ?? []).map((source) => source.device).filter((device) =>
    device?.memory && Array.isArray(device.partitions) && device.id !== "host" && !seen.has(device.uuid) && seen.add(device.uuid));
}

let drawnLayout = "";

export function showMachine(view) {
  const { machine } = data;
  // Drawing again would reset the mode selectors, so it waits for a change that shows here.
  const layout = JSON.stringify([machine.backends, machine.devices.map((device) =>
    [device.id, device.name, device.compute_partition, device.memory_partition, device.partitions.length, device.memory.total_bytes])]);
  if (layout === drawnLayout) return;
  drawnLayout = layout;
  const chips = [...machine.chips, ...data.catalog.chips];
  const cards = (devices) => h("div", { class: "cards" }, devices.map((device) => deviceCard(device, chips)));
  const recorded = recordedDevices(machine);
  fill(view, card("Topology", drawTopology(machine),
      machine.devices.length === 0 && note("No accelerator was found. ", code("accelscope doctor"), " says why, and ",
        code("-i sim:mi300x"), " simulates one."),
      brokenBackends(machine.backends)),
    cards(machine.devices),
    recorded.length > 0 && [h("h2", {}, `Recorded in the trace, on ${data.trace.summary.host ?? "an unknown host"}`), cards(recorded)]);
}
