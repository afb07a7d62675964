#pragma once

#include <string>
#include <vector>

#include "trace/analysis/diff.hpp"

namespace accelscope::views {

[[nodiscard]] std::string diff_text(const trace::Diff& diff, bool color = false);
[[nodiscard]] std::string diff_json(const trace::Diff& diff);
/// What could not be compared, and what regressed with its noise unknown, one sentence each.
[[nodiscard]] std::vector<std::string> diff_warnings(const trace::Diff& diff);

}  // namespace accelscope::views
