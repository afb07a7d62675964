#pragma once

#include <chrono>
#include <vector>

#include "system/device_entry.hpp"

namespace accelscope::detail {

struct DeviceReadings {
  std::vector<DeviceInfo> devices;
  bool outdated = false;         ///< Some device's partitions have changed.
  bool needs_discovery = false;  ///< Some device is lost, did not answer or could not be opened.
};

/// Reads the devices at the same time, and waits no longer than the deadline for any.
[[nodiscard]] DeviceReadings read_devices(const std::vector<Entry>& devices, const Query& query,
                                          std::chrono::milliseconds deadline,
                                          bool look_for_changes);

}  // namespace accelscope::detail
