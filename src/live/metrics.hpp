#pragma once

#include <string>

#include "live/sampler.hpp"

namespace accelscope::live {

/// In Prometheus's text format. An unknown value has no series.
[[nodiscard]] std::string metrics_text(const Sample& sample, bool by_owner);

}  // namespace accelscope::live
