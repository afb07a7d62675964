#include "views/chips.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/chip_file.hpp"
#include "catalog/figures.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "system/json.hpp"
#include "system/machine_json.hpp"
#include "views/cells.hpp"
#include "views/table.hpp"

namespace accelscope::views {
namespace {

using catalog::arithmetic;
using catalog::bandwidth;
using catalog::derived_bandwidth;
using catalog::Fact;

std::string number(Fact fact, const char* unit = "") {
  return fact ? fmt::format("{}{}", *fact, unit) : "";
}
std::string size(Fact fact) { return fact ? format_bytes(*fact) : ""; }
std::string rate(Fact fact) { return fact ? format_bandwidth(static_cast<double>(*fact)) : ""; }

std::string tflops(Fact fact) {
  return fact ? fmt::format("{:g}", static_cast<double>(*fact) / 1e12) : "";
}

// Labels and values. An empty value is not confirmed.
using Facts = std::vector<std::pair<std::string, std::string>>;

Facts figures_of(const Chip& chip) {
  const ChipMemory& memory = chip.memory;
  Facts facts{{"Architecture", chip.architecture},
              {"Target", chip.arch},
              {"Dies", number(chip.dies)},
              {"Compute units", number(chip.compute_units)},
              {"Memory", std::string(trim(size(memory.size_bytes) + " " + memory.type))},
              {"Unified", memory.unified ? "shares the host's memory" : ""},
              {"Measured total", size(memory.measured_total_bytes)},
              {"Measured reserve", size(memory.measured_reserved_bytes)},
              {"Stacks", number(memory.stacks)},
              {"Memory clock", number(memory.clock_mhz, " MHz")},
              {"Bus width", number(memory.bus_width_bits, " bits")},
              {"Transfers a clock", number(memory.transfers_per_clock)},
              {"Derived peak", rate(derived_bandwidth(memory))},
              {"Published peak", rate(memory.published_bytes_per_second)}};
  for (const std::string type : catalog::kDataTypes) {
    facts.emplace_back(type + (type[0] == 'i' ? " TOPS" : " TFLOPS"),
                       tflops(arithmetic(chip, type)));
  }
  facts.insert(facts.end(), {{"Power", number(chip.power_watts, " W")},
                             {"Host link", chip.host_link},
                             {"Fabric", chip.fabric},
                             {"Fabric, each way", rate(chip.fabric_bytes_per_second)}});
  return facts;
}

std::string one_chip(const ChipRow& row) {
  const Chip& chip = *row.chip;
  std::string out = wrap("", chip.key + "  " + chip.name);
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) out += fact_line(label, value);
  };
  add("Note", chip.note);
  add("Vendor", chip.vendor);
  add("Series", chip.series);
  add("Aliases", join(chip.aliases));
  add("PCI ids", join(chip.physical_ids));
  add("Virtual ids", join(chip.virtual_ids));
  add("Shared ids", join(chip.shared_ids));
  for (const auto& [label, value] : figures_of(chip)) add(label, value);
  for (const ChipCache& cache : chip.caches) add("Cache " + cache.name, size(cache.bytes));
  for (const ComputeMode& mode : chip.compute_modes) {
    add(mode.name,
        fmt::format("{} x {} of the dies", mode.partitions, chip.dies / mode.partitions));
  }
  for (const MemoryMode& mode : chip.memory_modes) {
    add(mode.name, fmt::format("memory in {}, with {}", mode.partitions, join(mode.compute_modes)));
  }
  for (const MigProfile& mig : chip.mig_profiles)
    add("MIG " + mig.name, fmt::format("up to {}", mig.instances));
  for (const std::string& source : chip.sources) add("Source", source);
  if (row.layout.mode.empty()) return out;
  out += wrap("", "In mode " + row.layout.mode);
  add("Partitions", number(row.layout.partitions));
  add("Dies in each", number(row.layout.dies));
  add("Units in each", number(row.layout.compute_units));
  add("Memory in each", size(row.layout.memory_bytes));
  return out;
}

}  // namespace

std::string chips_text(const std::vector<ChipRow>& rows, bool color) {
  return rows.size() == 1 ? one_chip(rows[0]) : chips_table(rows, "", color);
}

std::string chips_table(const std::vector<ChipRow>& rows, const std::string& figure, bool color) {
  if (rows.empty()) return "No chip matches.\n";
  const bool is_type =
      std::count(std::begin(catalog::kDataTypes), std::end(catalog::kDataTypes), figure) != 0;
  const bool is_added = is_type || figure == "power" || figure == "fabric";
  std::vector<Column> columns{{"CHIP"},
                              {"NAME", Align::left, true},
                              {"ARCH"},
                              {"DIES", Align::right},
                              {"UNITS", Align::right},
                              {"MEMORY", Align::right},
                              {"PEAK", Align::right}};
  if (is_added)
    columns.push_back({is_type ? "TFLOPS" : figure == "power" ? "POWER" : "FABRIC", Align::right});
  Table table(columns);
  for (const auto& [chip, layout] : rows) {
    const std::string times = layout.partitions > 1 ? number(layout.partitions, " x ") : "";
    table.add_row(
        {shorten(chip->key, 20), chip->name, shorten(chip->arch, 10), times + number(layout.dies),
         number(layout.compute_units),
         !layout.memory_bytes && chip->memory.unified ? "shared" : size(layout.memory_bytes),
         rate(bandwidth(chip->memory)),
         figure == "power" ? number(chip->power_watts, " W")
         : is_type         ? tflops(arithmetic(*chip, figure))
                           : rate(chip->fabric_bytes_per_second)});
  }
  return table.render(color, 80);
}

std::string chips_side_by_side(const std::vector<ChipRow>& rows, bool color) {
  std::vector<Column> columns{{""}};
  std::vector<Facts> all;
  for (const auto& [chip, layout] : rows) {
    columns.push_back({chip->key, Align::right, true});
    Facts& facts = all.emplace_back(figures_of(*chip));
    const bool is_cut = !layout.mode.empty();
    facts.insert(facts.end(), {{"Partitions", is_cut ? number(layout.partitions) : ""},
                               {"Memory in each", is_cut ? size(layout.memory_bytes) : ""}});
  }
  Table table(columns);
  for (std::size_t line = 0; line < all[0].size(); ++line) {
    std::vector<Cell> cells{all[0][line].first};
    bool any = false;
    for (const Facts& facts : all) {
      const std::string& value = facts[line].second;
      cells.emplace_back(value.empty() ? "-" : value);
      any |= !value.empty();
    }
    if (any) table.add_row(std::move(cells));
  }
  return table.render(color, 80);
}

std::string chips_json(const std::vector<ChipRow>& rows) {
  OrderedJson chips = OrderedJson::array();
  for (const auto& [chip, layout] : rows) {
    OrderedJson item = chip_json(*chip);
    item["memory"]["derived_bytes_per_second"] = or_null(derived_bandwidth(chip->memory));
    item["partition"] = layout.mode.empty() ? OrderedJson() : OrderedJson(layout.mode);
    item["partitions"] = layout.partitions;
    item["dies_per_partition"] = layout.dies;
    item["compute_units_per_partition"] = or_null(layout.compute_units);
    item["memory_bytes_per_partition"] = or_null(layout.memory_bytes);
    chips.push_back(std::move(item));
  }
  return dump_json({{"schema", kMachineSchema}, {"chips", std::move(chips)}}) + "\n";
}

std::string chips_csv(const std::vector<ChipRow>& rows) {
  std::string out =
      "chip,vendor,name,series,architecture,arch,dies,compute_units,memory_type,size_bytes,"
      "clock_mhz,bus_width_bits,peak_bytes_per_second,partition,partitions,dies_per_partition,"
      "power_watts,host_link,fabric,fabric_bytes_per_second";
  for (const char* type : catalog::kDataTypes) out += fmt::format(",{}_per_second", type);
  out += "\n";
  for (const auto& [chip, layout] : rows) {
    const ChipMemory& memory = chip->memory;
    std::vector<std::string> cells{chip->key,
                                   chip->vendor,
                                   chip->name,
                                   chip->series,
                                   chip->architecture,
                                   chip->arch,
                                   number(chip->dies),
                                   number(chip->compute_units),
                                   memory.type,
                                   number(memory.size_bytes),
                                   number(memory.clock_mhz),
                                   number(memory.bus_width_bits),
                                   number(bandwidth(memory)),
                                   layout.mode,
                                   number(layout.partitions),
                                   number(layout.dies),
                                   number(chip->power_watts),
                                   chip->host_link,
                                   chip->fabric,
                                   number(chip->fabric_bytes_per_second)};
    for (const char* type : catalog::kDataTypes) cells.push_back(number(arithmetic(*chip, type)));
    for (std::string& cell : cells) cell = csv_cell(cell);
    out += join(cells, ",") + "\n";
  }
  return out;
}

}  // namespace accelscope::views
