#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "accelscope/machine.hpp"

namespace accelscope {

inline constexpr std::uint64_t kMiB = 1 << 20;

/// Derives used from free, or free from used, so that the parts add up to the total.
/// Figures that cannot be true become unknown.
void settle(MemoryUsage& usage);

/// What `settle` would leave as free and total, if both are known and sound.
[[nodiscard]] std::optional<std::pair<std::uint64_t, std::uint64_t>> free_and_total(
    const MemoryUsage& usage);

[[nodiscard]] MemoryUsage unknown_usage(const Unknown& why);

/// Whether an earlier partition shows the same memory.
[[nodiscard]] bool repeats_a_pool(const DeviceInfo& device);

/// "; process 4411 (python) holds 64.1 GiB", for up to `most` of the device's largest processes.
[[nodiscard]] std::string largest_holders(const DeviceInfo& device, std::size_t most);

/// Derived values, unknown if a term is unknown or the result overflows.
[[nodiscard]] Count add(const Count& left, const Count& right);
[[nodiscard]] Count multiply(const Count& count, std::uint64_t factor);

[[nodiscard]] Count peak_bandwidth(const Count& clock_mhz, const Count& bus_width_bits,
                                   std::uint64_t transfers_per_clock);

}  // namespace accelscope
