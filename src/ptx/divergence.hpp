#pragma once

#include "ptx/module.hpp"

namespace accelscope::ptx {

/// False only where it is certain that each warp is whole and that its lanes take every branch
/// together, as in most of Triton's kernels.
[[nodiscard]] bool may_diverge(const Function& kernel);

}  // namespace accelscope::ptx
