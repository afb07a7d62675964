#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"

namespace accelscope::views {

/// Tables for 80 columns, each of at most `rows` rows.
[[nodiscard]] std::string summary_text(const trace::Summary& summary, bool color = false,
                                       std::size_t rows = 20);
[[nodiscard]] std::string summary_json(const trace::Summary& summary);
/// The table of kernels and scopes.
[[nodiscard]] std::string summary_csv(const trace::Summary& summary);

/// What a reader must be told, one sentence each: damage, a missing end, the writer's warnings.
[[nodiscard]] std::vector<std::string> trace_warnings(const trace::Info& info);
/// Those, and drops, stalls and unbalanced scopes.
[[nodiscard]] std::vector<std::string> trace_warnings(const trace::Summary& summary);

}  // namespace accelscope::views
