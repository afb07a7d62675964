#pragma once

#include <chrono>
#include <vector>

#include "accelscope/system.hpp"
#include "system/device_entry.hpp"

namespace accelscope::detail {

/// The devices that one discovery found.
struct Inventory {
  std::shared_ptr<const Environment> environment;
  std::vector<Entry> devices;
  std::vector<BackendStatus> backends;
};

/// How long a vendor library may take to start: it may wake every GPU before it answers.
[[nodiscard]] inline std::chrono::milliseconds start_time(const SystemOptions& options) {
  return 4 * options.deadline;
}

/// Runs every back end at the same time, each under a deadline. A device that `earlier` had and no
/// driver tells of now is listed as lost, under the same id.
[[nodiscard]] Inventory discover(const SystemOptions& options, const Inventory& earlier);

/// OpenCL's devices in the order of their ordinals. One that a native back end has is that one.
[[nodiscard]] Inventory discover_opencl(const SystemOptions& options, const Inventory& native);

[[nodiscard]] Inventory replay(const Machine& machine, const Catalog& catalog);

}  // namespace accelscope::detail
