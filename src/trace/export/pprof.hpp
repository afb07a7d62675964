#pragma once

#include <string>
#include <vector>

#include "accelscope/ledger.hpp"

namespace accelscope::trace {

/// A gzipped pprof profile of the stacks. The innermost frame of each is its owner.
[[nodiscard]] std::string pprof_profile(const std::vector<DeviceLedger>& ledgers);

}  // namespace accelscope::trace
