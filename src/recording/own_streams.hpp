#pragma once

#include "drivers/cuda.hpp"

// What lets a recording of the whole program tell a session's work from the program's.
namespace accelscope::recording {

constexpr const char* kThreadPrefix = "ascope-";
constexpr const char* kClockKernel = "accelscope_clock";

/// A stream of the current context that waits for no other. A recording that has begun leaves its
/// work out.
[[nodiscard]] cuda::Stream make_own_stream();

}  // namespace accelscope::recording
