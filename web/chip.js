// A chip from the catalog, cut as a partition mode cuts it. It is a diagram, not a floor plan.
import { colorOf, COLORS } from "#colors";
import { faint, fill, h, loudTag } from "#dom";
import { bytes, known, plural, range } from "#format";

const MOST_PARTS = 64;
const MOST_UNITS = 512;

function legalModes(chip) {
  const modes = chip.compute_modes.flatMap((compute) => {
    const pairs = chip.memory_modes.filter((memory) => memory.compute_modes.includes(compute.name));
    return pairs.length ? pairs.map((memory) => ({ compute, memory })) : [{ compute }];
  });
  for (const mig of chip.mig_profiles) modes.push({ mig });
  return modes;
}

function modeName({ compute, memory, mig }) {
  if (mig) return `${mig.instances} × MIG ${mig.name}`;
  return [compute?.name, memory?.name].filter(known).join(" + ") || "whole chip";
}

const part = (kind, index, ...children) =>
  h("div", { class: `part ${kind}`, style: known(index) && `--tint:${colorOf(index)}` }, children);
const units = (number) =>
  h("div", { class: "units", "aria-hidden": true }, range(Math.min(number ?? 0, MOST_UNITS)).map(() => h("i")));

function drawDies(chip, mode, instances) {
  const unit = chip.vendor === "nvidia" ? "SM" : "unit";
  if (mode.mig) instances = range(Math.min(mode.mig.instances, MOST_PARTS)).map(() => ({ memory: { total_bytes: mode.mig.memory_bytes } }));
  if (instances) {
    return instances.map((one, index) => part("die", index, h("b", {}, `P${index}`), "Instance", units(one.compute_units),
      faint(known(one.compute_units) && `${plural(one.compute_units, unit)}, `, bytes(one.memory.total_bytes))));
  }
  const each = known(chip.compute_units) ? Math.floor(chip.compute_units / chip.dies) : null;
  return range(Math.min(chip.dies, MOST_PARTS)).map((die) => {
    const owner = Math.floor(die * (mode.compute?.partitions ?? 1) / chip.dies);
    return part("die", owner, mode.compute && h("b", {}, `P${owner}`), `Die ${die}`, units(each),
      faint(known(each) ? plural(each, unit) : "units unknown"));
  });
}

function drawStacks({ memory }, mode) {
  const shares = mode.memory?.partitions ?? 1;
  const number = Math.min(memory.stacks ?? shares, MOST_PARTS);
  return range(number).map((stack) => {
    const owner = Math.floor(stack * shares / number);
    const size = known(memory.size_bytes) ? bytes(memory.size_bytes / number).replace(".0", "") : "";
    return part("stack", COLORS.length - 1 - owner % COLORS.length,
      h("div", {}, memory.type ?? (memory.unified ? "Shared with the host" : "Memory"), mode.memory && [" · ", h("strong", {}, `M${owner}`)]),
      faint(size));
  });
}

function drawChip(chip, mode = {}, instances = null) {
  const dies = drawDies(chip, mode, instances);
  const stacks = drawStacks(chip, mode);
  const half = stacks.length > 4 ? Math.ceil(stacks.length / 2) : 0;
  const caches = chip.caches.map((cache) =>
    part("cache", null, `${cache.name.toUpperCase()} ${bytes(cache.bytes)}`, cache.name === "l1" && " a unit"));
  const strip = (parts) => parts.length > 0 && h("div", { class: "strip" }, parts);
  const across = dies.length > 4 ? Math.min(4, Math.ceil(dies.length / 2)) : dies.length;
  return h("div", { class: "chip", role: "group", "aria-label": `${chip.name}, ${modeName(mode)}` },
    strip(stacks.slice(0, half)), h("div", { class: "dies", style: `--across:${across}` }, dies),
    strip(caches), strip(stacks.slice(half)));
}

export function chipWithModes(chip, device = null) {
  const now = {
    compute: chip.compute_modes.find((mode) => mode.name === device?.compute_partition),
    memory: chip.memory_modes.find((mode) => mode.name === device?.memory_partition),
  };
  const instances = device?.partitions.length && !now.compute && chip.mig_profiles.length ? device.partitions : null;
  const unsure = device && !now.compute && chip.compute_modes.length > 0;
  const first = !device ? "whole chip" : `Now: ${instances ? "MIG" : unsure ? "unknown" : modeName(now)}`;
  const modes = legalModes(chip);
  const drawing = h("div");
  const caption = h("span", { class: "faint", "aria-live": "polite" });
  function show(index) {
    const mode = index < 0 ? now : modes[index];
    fill(drawing, drawChip(chip, mode, index < 0 ? instances : null));
    fill(caption, mode.compute && `P: ${plural(mode.compute.partitions, "compute partition")}. `,
      mode.memory && `M: ${plural(mode.memory.partitions, "memory partition")}.`,
      device && index >= 0 && loudTag("preview; the device is unchanged"));
  }
  show(-1);
  const choice = h("select", { onchange: (event) => show(event.target.selectedIndex - 1) },
    h("option", {}, first), modes.map((mode) => h("option", {}, modeName(mode))));
  return [modes.length > 0 && h("div", { class: "tools" }, h("label", {}, "Mode ", choice), caption), drawing];
}
