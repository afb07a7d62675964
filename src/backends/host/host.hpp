#pragma once

#include "backends/backend.hpp"

namespace accelscope::host {

/// The machine's own memory, within this process's cgroup limits.
[[nodiscard]] std::shared_ptr<Probe> open(const Tree& tree);

[[nodiscard]] std::vector<NumaNode> numa_nodes(const Tree& tree);

}  // namespace accelscope::host
