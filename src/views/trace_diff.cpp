#include "views/trace_diff.hpp"

#include <fmt/core.h>

#include "core/units.hpp"
#include "views/ledger.hpp"
#include "views/table.hpp"

namespace accelscope::views {

std::string diff_text(const trace::Diff& diff, bool color) {
  if (diff.scopes.empty() && !diff.peaks.empty()) return peaks_text(diff.peaks, color).substr(1);
  Table table({{"SCOPE", Align::left, true},
               {"COUNT", Align::right},
               {"BEFORE", Align::right},
               {"AFTER", Align::right},
               {"CHANGE", Align::right},
               {""}});
  const auto duration = [](const std::optional<double>& nanoseconds) {
    return nanoseconds ? format_duration(*nanoseconds) : "-";
  };
  for (const trace::ScopeChange& scope : diff.scopes) {
    std::string count = format_count(scope.count_before);
    if (scope.count_after != scope.count_before) count += " -> " + format_count(scope.count_after);
    const char* remark = !scope.before_ns ? "new" : !scope.after_ns ? "gone" : "";
    table.add_row({scope.kind == "copy" ? "copies: " + scope.name : scope.name, count,
                   duration(scope.before_ns), duration(scope.after_ns),
                   scope.percent ? fmt::format("{:+.1f}%", *scope.percent) : "-",
                   scope.regressed ? Cell("SLOWER", "31") : Cell(remark)});
  }
  return fmt::format("The {} time of each scope{}\n\n", diff.metric,
                     diff.simulated ? " (simulated)" : "") +
         table.render(color) + peaks_text(diff.peaks, color);
}

}  // namespace accelscope::views
