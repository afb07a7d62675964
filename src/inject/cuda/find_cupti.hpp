#pragma once

#include <optional>
#include <string>

#include "core/dynamic_library.hpp"

namespace accelscope::inject {

/// The CUPTI that the process has, or will load, or else any that is no newer than the driver.
/// `driver_major` is the newest CUDA that the driver runs.
[[nodiscard]] std::optional<DynamicLibrary> find_cupti(int driver_major);

/// What to do when there is none that works.
[[nodiscard]] std::string cupti_advice(int driver_major);

}  // namespace accelscope::inject
