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

// Kernels and copies are compared as scopes are, under keys that no scope has.
std::map<std::pair<std::string, std::string>, ScopeStats> rows_of(const Summary& summary) {
  std::map<std::pair<std::string, std::string>, ScopeStats> rows;
  for (const ScopeStats& scope : summary.scopes)
    rows[{scope.name, scope.async ? "async" : "scope"}] = scope;
  for (const KernelStats& kernel : summary.kernels)
    rows[{kernel.name, "kernel"}] = as_scope(kernel);
  for (const CopyStats& copy : summary.copies) {
    rows[{copy.direction, "copy"}] = {copy.direction, copy.count, copy.total_ns, copy.total_ns};
  }
  return rows;
}

}  // namespace

ScopeStats as_scope(const KernelStats& kernel) {
  return {kernel.name,   kernel.count,  kernel.total_ns, kernel.total_ns,
          kernel.min_ns, kernel.p50_ns, kernel.p99_ns,   kernel.max_ns};
}

Diff diff(const Summary& before, const Summary& after, const std::string& metric,
          std::optional<double> threshold_percent) {
  const Measure measure = measure_named(metric);
  // Copies differ in size, so they have no percentiles.
  const auto comparable = [&](const auto& key) { return key.second != "copy" || metric[0] != 'p'; };
  std::map<std::pair<std::string, std::string>, ScopeChange> changes;
  for (const auto& [key, row] : rows_of(before)) {
    if (comparable(key)) changes[key] = {.count_before = row.count, .before_ns = measure(row)};
  }
  for (const auto& [key, row] : rows_of(after)) {
    if (!comparable(key)) continue;
    changes[key].count_after = row.count;
    changes[key].after_ns = measure(row);
  }

  Diff result{.metric = metric, .simulated = is_simulated(before.info) || is_simulated(after.info)};
  for (auto& [key, change] : changes) {
    change.kind = key.second;
    change.name = change.kind == "async" ? key.first + " (async)" : key.first;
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
