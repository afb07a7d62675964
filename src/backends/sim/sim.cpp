#include "backends/sim/sim.hpp"

#include <algorithm>

#include "backends/fixed_probe.hpp"
#include "catalog/chip_file.hpp"
#include "catalog/fill.hpp"
#include "core/fail.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope::sim {
namespace {

const Chip& choose_chip(const Catalog& catalog, std::string_view name) {
  const std::vector<const Chip*> models = catalog.select(name);
  if (models.size() == 1) return *models[0];
  fail(ErrorCode::bad_input, "sim:{} stands for several chips; name one of {}", name,
       join(catalog::keys_of(models)));
}

// With no name, the first memory mode that suits the compute mode.
const MemoryMode* choose_memory_mode(const Chip& chip, const std::string& compute,
                                     std::string_view name) {
  std::vector<std::string> legal;
  for (const MemoryMode& mode : chip.memory_modes) {
    if (std::count(mode.compute_modes.begin(), mode.compute_modes.end(), compute) == 0) continue;
    if (name.empty() || catalog::fold_name(name) == catalog::fold_name(mode.name)) return &mode;
    legal.push_back(mode.name);
  }
  if (name.empty()) return nullptr;
  fail(ErrorCode::bad_input, "{} has no memory mode \"{}\" in this compute mode; it has {}",
       chip.key, name, legal.empty() ? "none" : join(legal));
}

void make_idle_and_simulated(DeviceInfo& info) {
  info.backend = "sim";
  info.simulated = true;
  fill_gap(info.memory.total_bytes, Count(unsupported("the catalog gives no size for this chip")));
  const Count& total = info.memory.total_bytes;
  info.memory.free_bytes = total ? Count(*total - info.memory.reserved_bytes.value_or(0)) : total;
  info.memory.used_bytes = total ? Count(0) : total;
  info.processes = std::vector<Process>();
  visit_all(info, [](Part, const char*, auto& reading) {
    if (reading) reading = {*reading, Source::simulated};
  });
}

}  // namespace

std::shared_ptr<Probe> open(const Catalog& catalog, std::string_view name) {
  const Chip& chip = choose_chip(catalog, take_until(name, ':'));
  const std::string_view asked = take_until(name, ':');
  const bool use_first = asked.empty() && !chip.compute_modes.empty();
  const auto layout =
      catalog::find_layout(chip, use_first ? chip.compute_modes[0].name : asked, false);
  if (!layout || (!asked.empty() && layout->mode.empty())) {
    catalog::refuse_mode(chip.key, {&chip}, asked);
  }
  const MemoryMode* memory_mode = choose_memory_mode(chip, layout->mode, name);

  DeviceInfo info{.id = "sim:" + chip.key, .vendor = chip.vendor};
  if (!asked.empty()) info.id += ":" + lowercase(layout->mode);
  if (!name.empty()) info.id += ":" + lowercase(memory_mode->name);
  if (!layout->mode.empty()) info.compute_partition = layout->mode;
  if (memory_mode != nullptr) info.memory_partition = memory_mode->name;
  if (const auto total = chip.memory.measured_total_bytes) {
    info.memory.total_bytes = *total;
    info.memory.reserved_bytes = std::min(*total, chip.memory.measured_reserved_bytes.value_or(0));
  }
  catalog::fill_from({&chip}, info);
  catalog::fill_peak({&chip}, 0, info.memory);
  const bool is_cut = layout->partitions > 1 || catalog::find_mode(chip.mig_profiles, asked);
  for (std::uint64_t index = 0; is_cut && index < layout->partitions; ++index) {
    DeviceInfo part{.id = fmt::format("{}.{}", info.id, index), .vendor = chip.vendor};
    part.dies = layout->dies;
    if (layout->compute_units) part.compute_units = *layout->compute_units;
    const std::uint64_t room =
        info.memory.total_bytes.value_or(UINT64_MAX) - info.memory.reserved_bytes.value_or(0);
    if (layout->memory_bytes)
      part.memory.total_bytes = std::min(*layout->memory_bytes, room / layout->partitions);
    catalog::fill_names_from({&chip}, part);
    make_idle_and_simulated(part);
    info.partitions.push_back(std::move(part));
  }
  make_idle_and_simulated(info);
  if (info.memory.total_bytes && !info.memory.unified) {
    info.memory.modules.push_back({info.memory, "memory"});
  }
  return std::make_shared<FixedProbe>(std::move(info));
}

}  // namespace accelscope::sim
