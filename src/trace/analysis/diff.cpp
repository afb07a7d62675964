#include "trace/analysis/diff.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "trace/analysis/event_text.hpp"

namespace accelscope::trace {
namespace {

using Measure = double (*)(const ScopeStats&);

Measure measure_named(const std::string& metric) {
  if (metric == "total") return [](const ScopeStats& s) -> double { return s.total_ns; };
  if (metric == "self") return [](const ScopeStats& s) -> double { return s.self_ns; };
  if (metric == "p50") return [](const ScopeStats& s) -> double { return s.p50_ns; };
  if (metric == "p99") return [](const ScopeStats& s) -> double { return s.p99_ns; };
  if (metric == "mean") {
    return [](const ScopeStats& s) { return static_cast<double>(s.total_ns) / s.count; };
  }
  fail(ErrorCode::bad_input, "unknown metric \"{}\"; choose total, self, mean, p50 or p99", metric);
}

}  // namespace

Diff diff(const Summary& before, const Summary& after, const std::string& metric,
          std::optional<double> threshold_percent) {
  const Measure measure = measure_named(metric);
  std::map<std::pair<std::string, bool>, ScopeChange> changes;
  for (const ScopeStats& scope : before.scopes) {
    changes[{scope.name, scope.async}] = {.count_before = scope.count, .before_ns = measure(scope)};
  }
  for (const ScopeStats& scope : after.scopes) {
    ScopeChange& change = changes[{scope.name, scope.async}];
    change.count_after = scope.count;
    change.after_ns = measure(scope);
  }

  Diff result{.metric = metric, .simulated = is_simulated(before.info) || is_simulated(after.info)};
  for (auto& [key, change] : changes) {
    change.name = key.second ? key.first + " (async)" : key.first;
    if (change.before_ns && change.after_ns) {
      const double growth = 100 * (*change.after_ns - *change.before_ns);
      if (*change.before_ns > 0) change.percent = growth / *change.before_ns;
      change.regressed = threshold_percent && growth > *threshold_percent * *change.before_ns;
      ++result.compared;
      result.regressions += change.regressed ? 1 : 0;
    }
    result.scopes.push_back(std::move(change));
  }
  const auto growth = [](const ScopeChange& change) {
    return change.after_ns.value_or(0) - change.before_ns.value_or(0);
  };
  std::stable_sort(result.scopes.begin(), result.scopes.end(),
                   [&](const auto& a, const auto& b) { return growth(a) > growth(b); });
  return result;
}

}  // namespace accelscope::trace
