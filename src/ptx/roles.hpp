#pragma once

#include <map>
#include <string>

#include "ptx/flow.hpp"

namespace accelscope::ptx {

/// Whether this is the loop in which Triton's extra warps wait to be given a partition.
[[nodiscard]] bool deals_partitions(const Function& kernel, const Flow& flow,
                                    const Flow::Loop& loop);

/// In a warp-specialised kernel, the role of the warps that enter each outermost loop: "consumer"
/// if they multiply matrices, "producer" if they only copy, and else "worker". Roles of one kind
/// are numbered from the second on.
[[nodiscard]] std::map<Flow::Index, std::string> roles_of_loops(const Function& kernel,
                                                                const Flow& flow);

}  // namespace accelscope::ptx
