#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"

namespace accelscope::views {

/// "kernel", "line".
[[nodiscard]] std::string_view group_by_name(trace::GroupBy by);
/// Throws `bad_input` for any other word.
[[nodiscard]] trace::GroupBy parse_group_by(std::string_view word);

/// Tables of at most `rows` rows each, and then the findings.
[[nodiscard]] std::string summary_text(const trace::Summary& summary, bool color = false,
                                       std::size_t rows = 20);
[[nodiscard]] std::string summary_json(const trace::Summary& summary);
/// The same in pieces, since that of a million launches is too large to hold.
void write_summary_json(const trace::Summary& summary,
                        const std::function<void(std::string_view)>& write);
/// The table of kernels and scopes, or of the groups or lines that were asked for.
[[nodiscard]] std::string summary_csv(const trace::Summary& summary);

/// What a reader must be told, one sentence each: damage, a missing end, the writer's warnings.
[[nodiscard]] std::vector<std::string> trace_warnings(const trace::Info& info);
/// Those, and drops, stalls and unbalanced scopes.
[[nodiscard]] std::vector<std::string> trace_warnings(const trace::Summary& summary);

}  // namespace accelscope::views
