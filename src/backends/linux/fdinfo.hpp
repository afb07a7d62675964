#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "accelscope/reading.hpp"

namespace accelscope {

/// Running totals of how long an engine has worked for a client, and of the time that has passed.
struct EngineTime {
  std::uint64_t busy = 0;
  std::uint64_t elapsed = 0;
  std::uint64_t capacity = 1;  ///< How many like engines `busy` adds up.
};
using EngineTimes = std::map<std::string, EngineTime, std::less<>>;

/// One open DRM or accel file, as its fdinfo tells.
struct DrmClient {
  std::string pci;
  std::optional<std::uint64_t> id;
  Count device_bytes;
  Count system_bytes;
  EngineTimes engines;
};

/// Nothing if the file is not a DRM client's. `now_ns` is the time for engines that tell none.
[[nodiscard]] std::optional<DrmClient> parse_fdinfo(std::string_view text,
                                                    std::uint64_t now_ns = 0);

/// The busiest engine's share of the time between two looks.
[[nodiscard]] Reading<double> busy_percent(const EngineTimes& before, const EngineTimes& after);

/// Adds to a sum that may not have started.
void accumulate(Count& sum, const Count& part);

}  // namespace accelscope
