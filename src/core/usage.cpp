#include "core/usage.hpp"

#include <fmt/core.h>

#include "core/fields.hpp"
#include "core/units.hpp"

namespace accelscope {
namespace {

// No memory is this large; drivers write all ones for "not available".
constexpr std::uint64_t kLargestMemory = std::uint64_t{1} << 56;

Unknown overflow() { return {Reason::invalid, "the driver's figure is too large to be true"}; }

}  // namespace

void settle(MemoryUsage& usage) {
  auto& [total, free, used, reserved] = usage;
  if (total && (*total == 0 || *total > kLargestMemory)) {
    usage = unknown_usage({Reason::invalid, fmt::format("the driver's total is {}", *total)});
  }
  const Count& given = free || (!used && was_read(free)) ? free : used;
  Count& derived = free ? used : free;
  if (!total || !given) {
    const Unknown why = (given || !was_read(given) ? total : given).unknown();
    if (!was_read(free)) free = why;
    if (!was_read(used)) used = why;
    return;
  }
  const std::uint64_t held = reserved.value_or(0);
  if (!free_and_total(usage)) {
    const Unknown why{Reason::invalid,
                      fmt::format("the driver reports {} bytes {} and {} reserved, of {} in all",
                                  *given, free ? "free" : "used", held, *total)};
    free = used = reserved = why;
    return;
  }
  const std::uint64_t rest = *total - held - *given;
  if (!derived || *derived != rest) derived = Count(rest, Source::derived);
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> free_and_total(const MemoryUsage& usage) {
  const std::uint64_t total = usage.total_bytes.value_or(0);
  const std::uint64_t held = usage.reserved_bytes.value_or(0);
  const std::uint64_t given = usage.free_bytes.value_or(usage.used_bytes.value_or(UINT64_MAX));
  if (total == 0 || total > kLargestMemory || held > total || given > total - held) return {};
  return std::pair(usage.free_bytes ? given : total - held - given, total);
}

MemoryUsage unknown_usage(const Unknown& why) { return {why, why, why, why}; }

bool repeats_a_pool(const DeviceInfo& device) {
  return !device.memory.shared_pool.empty() && device.memory.shared_pool != device.id;
}

std::string largest_holders(const DeviceInfo& device, std::size_t most) {
  std::string text;
  for (const Process& process : device.processes.value_or({})) {  // Largest first.
    if (!process.memory_bytes || most-- == 0) break;
    text += fmt::format("; process {}{} holds {}", process.pid,
                        process.name ? " (" + *process.name + ")" : "",
                        format_bytes(*process.memory_bytes));
  }
  return text;
}

Count add(const Count& left, const Count& right) {
  if (!left || !right) return left ? right : left;
  if (*left > UINT64_MAX - *right) return overflow();
  return {*left + *right, Source::derived};
}

Count multiply(const Count& count, std::uint64_t factor) {
  if (!count) return count;
  if (factor != 0 && *count > UINT64_MAX / factor) return overflow();
  return {*count * factor, Source::derived};
}

Count peak_bandwidth(const Count& clock_mhz, const Count& bus_width_bits,
                     std::uint64_t transfers_per_clock) {
  if (!bus_width_bits) return bus_width_bits;
  constexpr std::uint64_t kBytesPerMegabit = 1'000'000 / 8;
  return multiply(multiply(multiply(clock_mhz, *bus_width_bits), transfers_per_clock),
                  kBytesPerMegabit);
}

}  // namespace accelscope
