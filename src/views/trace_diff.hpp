#pragma once

#include <string>

#include "trace/analysis/diff.hpp"

namespace accelscope::views {

[[nodiscard]] std::string diff_text(const trace::Diff& diff, bool color = false);
[[nodiscard]] std::string diff_json(const trace::Diff& diff);

}  // namespace accelscope::views
