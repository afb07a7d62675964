#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "accelscope/machine.hpp"

// The words in which every vendor's condition is told.
namespace accelscope {

inline constexpr const char* kHealthy = "healthy";
inline constexpr const char* kWarning = "warning";
inline constexpr const char* kFailing = "failing";

namespace throttle {
inline constexpr const char* kPowerCap = "power cap";
inline constexpr const char* kCurrentLimit = "current limit";
inline constexpr const char* kClockSetting = "clock setting";
inline constexpr const char* kThermal = "thermal";
// The hardware's own emergency measures.
inline constexpr const char* kHardwareSlowdown = "hardware slowdown";
inline constexpr const char* kHardwareThermal = "hardware thermal";
inline constexpr const char* kPowerBrake = "power brake";

/// The names whose masks have a bit in `bits`. A bit that no mask has is "other".
[[nodiscard]] Words reasons(std::uint64_t bits,
                            std::initializer_list<std::pair<std::uint64_t, const char*>> names);
}  // namespace throttle

/// Each adds a reason, and worsens the verdict to match.
void add_warning(Health& health, std::string reason);
void add_failure(Health& health, std::string reason);

[[nodiscard]] bool is_failing(const DeviceInfo& device);

/// Whether it is lost, hangs or answers nonsense. A lack of permission is none of these.
[[nodiscard]] bool is_down(const DeviceInfo& device);
[[nodiscard]] bool is_down(const BackendStatus& backend);

/// The device's processes, each once, with the partition that it runs on where that is known.
[[nodiscard]] std::vector<std::pair<const DeviceInfo*, const Process*>> processes_on(
    const DeviceInfo& device);

}  // namespace accelscope
