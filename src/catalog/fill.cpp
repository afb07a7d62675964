#include "catalog/fill.hpp"

#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"

namespace accelscope::catalog {
namespace {

void offer(Count& reading, std::optional<std::uint64_t> fact) {
  if (!reading && fact) reading = {*fact, Source::catalog};
}

void offer(Text& reading, const std::string& fact) {
  if (!reading && !fact.empty()) reading = {fact, Source::catalog};
}

template <class Get>
auto agreed(const Match& match, Get get) -> decltype(get(*match.chip)) {
  if (match.chip != nullptr) return get(*match.chip);
  for (const Chip* other : match.candidates) {
    if (get(*other) != get(*match.candidates[0])) return {};
  }
  if (match.candidates.empty()) return {};
  return get(*match.candidates[0]);
}

}  // namespace

void fill_names_from(const Match& match, DeviceInfo& info) {
  offer(info.arch, agreed(match, [](const Chip& chip) { return chip.arch; }));
  if (match.chip != nullptr) {
    offer(info.name, match.chip->name);
    offer(info.chip, match.chip->key);
    info.memory.unified |= match.chip->memory.unified;
    return;
  }
  const std::vector<std::string> keys = keys_of(match.candidates);
  fill_gap(info.chip, Text(unsupported(keys.empty() ? "the catalog does not list it"
                                                    : "several models have its PCI id, such as " +
                                                          join(keys))));
}

void fill_from(const Match& match, DeviceInfo& info) {
  fill_names_from(match, info);
  if (match.chip == nullptr) return;
  const ChipMemory& memory = match.chip->memory;
  offer(info.compute_units, match.chip->compute_units);
  offer(info.dies, match.chip->dies);
  offer(info.memory.total_bytes, memory.size_bytes);
  offer(info.memory.type, memory.type);
  offer(info.memory.max_clock_mhz, memory.clock_mhz);
  offer(info.memory.bus_width_bits, memory.bus_width_bits);
}

void fill_peak(const Match& match, std::uint64_t driver_transfers, MemoryFigures& memory) {
  Count& peak = memory.peak_bytes_per_second;
  if (peak) return;
  const std::uint64_t transfers = agreed(match, [](const Chip& chip) {
                                    return chip.memory.transfers_per_clock;
                                  }).value_or(driver_transfers);
  const Count derived =
      transfers == 0 ? unsupported("the catalog gives no transfers per clock for this chip")
                     : peak_bandwidth(memory.max_clock_mhz, memory.bus_width_bits, transfers);
  if (derived && memory.max_clock_mhz.source() != Source::catalog) peak = derived;
  if (match.chip != nullptr) offer(peak, match.chip->memory.published_bytes_per_second);
  fill_gap(peak, derived);
}

}  // namespace accelscope::catalog
