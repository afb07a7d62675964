#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "system/device_entry.hpp"

namespace accelscope::detail {

/// A vendor's runtime, and the variable that chooses its devices.
struct Runtime {
  const char* vendor;
  const char* variable;
  bool takes_uuids;
  std::vector<std::string_view> names;  ///< As selectors spell it; the first is the usual one.
};

[[nodiscard]] const std::vector<Runtime>& runtimes();

/// Before driver 570, a process that sees a MIG instance sees no other device.
[[nodiscard]] bool sees_several_mig_instances(const DeviceInfo& device);

/// " with NAME=value", for each variable that is set and that the runtime reads.
[[nodiscard]] std::string settings_of(const Runtime& runtime);

/// By one of its names, in lower case; null if there is none.
[[nodiscard]] const Runtime* find_runtime(std::string_view name);

/// The devices that the runtime would see, by ordinal. With `cuda_time`, the CUDA driver is
/// asked where its order cannot be worked out, and has that long to answer.
[[nodiscard]] std::vector<Entry> visible_to(const Runtime& runtime,
                                            const std::vector<Entry>& devices,
                                            std::optional<std::chrono::milliseconds> cuda_time);

}  // namespace accelscope::detail
