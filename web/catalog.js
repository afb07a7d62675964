// Searches the catalog, and sets chips side by side.
import { chipWithModes } from "#chip";
import { data } from "#data";
import { card, faint, fill, h, note } from "#dom";
import { bandwidth, bytes, withUnit } from "#format";
import { numberColumn, table, textColumn } from "#table";

const peakOf = ({ memory }) => memory.published_bytes_per_second ?? memory.derived_bytes_per_second;
const listed = (items, text) => items.map(text).join(", ") || null;

const CHIP_COLUMNS = [
  textColumn("Name", (chip) => chip.name),
  textColumn("Architecture", (chip) => chip.architecture),
  textColumn("Target", (chip) => chip.arch),
  numberColumn("Dies", (chip) => chip.dies),
  numberColumn("Units", (chip) => chip.compute_units),
  numberColumn("Memory", (chip) => chip.memory.size_bytes, bytes),
  numberColumn("Peak", peakOf, bandwidth),
];

const CHIP_DETAILS = [
  ...CHIP_COLUMNS.slice(1),
  textColumn("Memory type", (chip) => chip.memory.type),
  numberColumn("Stacks", (chip) => chip.memory.stacks),
  numberColumn("Memory clock", (chip) => chip.memory.clock_mhz, withUnit("MHz")),
  numberColumn("Bus width", (chip) => chip.memory.bus_width_bits, withUnit("bits")),
  textColumn("Peak TFLOPS", (chip) => listed(chip.arithmetic, (peak) => `${peak.type} ${peak.operations_per_second / 1e12}`)),
  numberColumn("Power", (chip) => chip.power_watts, withUnit("W")),
  textColumn("Host link", (chip) => chip.host_link),
  textColumn("Fabric", (chip) => chip.fabric),
  numberColumn("Fabric, each way", (chip) => chip.fabric_bytes_per_second, bandwidth),
  textColumn("Caches", (chip) => listed(chip.caches, (cache) => `${cache.name} ${bytes(cache.bytes)}`)),
  textColumn("PCI ids", (chip) => listed([...chip.physical_ids, ...chip.shared_ids], String)),
];

function compareChips(chips) {
  return chips.length > 0 && [
    card("Side by side", table("Comparison", [{ title: "", cell: (fact) => faint(fact.title) },
      ...chips.map((chip) => ({ title: chip.name, cell: (fact) => fact.cell(chip) }))], CHIP_DETAILS)),
    h("div", { class: "cards" }, chips.map((chip) => card(chip.name, chipWithModes(chip), chip.note && note(chip.note),
      h("details", {}, h("summary", { class: "faint" }, "Sources"), chip.sources.map((source) => note(source))))))];
}

export function showCatalog(view) {
  if (view.hasChildNodes()) return;
  const chosen = new Set();
  const list = h("div");
  const comparison = h("div");
  const tick = (chip) => h("label", {}, h("input", { type: "checkbox", checked: chosen.has(chip), onchange() {
    if (!chosen.delete(chip)) chosen.add(chip);
    fill(comparison, compareChips([...chosen]));
  } }), " ", chip.chip);
  function search(query) {
    const words = query.toLowerCase().split(/\s+/);
    const found = data.catalog.chips.filter((chip) => {
      const text = [chip.chip, chip.name, chip.vendor, chip.series, chip.architecture, chip.arch, chip.memory.type,
        chip.aliases, chip.physical_ids, chip.virtual_ids, chip.shared_ids].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    fill(list, found.length ? table("Chips", [{ title: "Compare", key: (chip) => chip.chip, cell: tick }, ...CHIP_COLUMNS], found)
      : note("No chip matches."));
  }
  search("");
  fill(view, card("Catalog", h("div", { class: "tools" },
    h("input", { type: "search", "aria-label": "Search chips", placeholder: "Name or PCI id", oninput: (event) => search(event.target.value) }),
    faint("Tick chips to compare them below.")), list), comparison);
}
