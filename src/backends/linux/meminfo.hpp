#pragma once

#include "accelscope/machine.hpp"
#include "backends/linux/tree.hpp"

namespace accelscope {

/// MemTotal and MemAvailable, which is what a device that shares system memory can use.
[[nodiscard]] MemoryUsage system_usage(const Tree& tree);

}  // namespace accelscope
