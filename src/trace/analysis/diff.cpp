#include "trace/analysis/diff.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/fail.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/moments.hpp"

namespace accelscope::trace {
namespace {

using Key = std::pair<std::string, std::string>;  // A name and a kind.

// A figure and its standard error.
using Measure = std::pair<double, double> (*)(const ScopeStats&);

Measure measure_named(const std::string& metric) {
  using Pair = std::pair<double, double>;
  using S = const ScopeStats&;
  if (metric == "total") return [](S s) { return Pair(s.total_ns, s.noise.total_ns); };
  if (metric == "self") return [](S s) { return Pair(s.self_ns, s.noise.self_ns); };
  if (metric == "p50") return [](S s) { return Pair(s.p50_ns, s.noise.p50_ns); };
  if (metric == "p99") return [](S s) { return Pair(s.p99_ns, s.noise.p99_ns); };
  if (metric == "mean") {
    return [](S s) {
      const auto count = static_cast<double>(s.count);
      return Pair(static_cast<double>(s.total_ns) / count, s.noise.total_ns / count);
    };
  }
  fail(ErrorCode::bad_input, "unknown metric \"{}\"; choose total, self, mean, p50 or p99", metric);
}

// Kernels and copies are compared as scopes are, under keys that no scope has.
std::map<Key, ScopeStats> rows_of(const Summary& summary) {
  std::map<Key, ScopeStats> rows;
  for (const ScopeStats& scope : summary.scopes)
    rows[{scope.name, scope.async ? "async" : "scope"}] = scope;
  for (const ScopeStats& scope : summary.other_lanes) rows[{scope.name, "other lanes"}] = scope;
  for (const KernelStats& kernel : summary.kernels)
    rows[{kernel.name, "kernel"}] = as_scope(kernel);
  for (const CopyStats& copy : summary.copies) {
    ScopeStats& row = rows[{copy.direction, "copy"}];
    row = {copy.direction, copy.count, copy.total_ns, copy.total_ns};
    row.noise = copy.noise;
  }
  return rows;
}

/// One row in the runs of one side that have it.
struct Side {
  Moments runs;
  std::uint64_t count = 0;
  double error = 0;  // These two from the launches of the last run.
  double degrees = 0;

  [[nodiscard]] std::uint64_t mean_count() const {
    return runs.count > 0 ? std::llround(static_cast<double>(count) / runs.count) : 0;
  }
};

// Student's t for 99%, both ways.
double critical_value(double degrees) {
  constexpr std::array kFew{63.66, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25};
  if (degrees < 10) return kFew.at(static_cast<std::size_t>(std::max(degrees, 1.0)) - 1);
  return 2.576 + 4.92 / degrees + 8.83 / (degrees * degrees);
}

// Runs differ in ways that the launches of one run cannot show, so they count first.
void add_noise(ScopeChange& change, const Side& before, const Side& after) {
  double error = 0;
  double degrees = before.runs.count + after.runs.count - 2;
  if (degrees > 0) {
    const auto squares = [](const Side& side) {
      return side.runs.variance() * (side.runs.count - 1);
    };
    const double pooled = (squares(before) + squares(after)) / degrees;
    error = std::sqrt(pooled * (1 / before.runs.count + 1 / after.runs.count));
    change.noise_from = "runs";
  } else {
    degrees = before.degrees;
    if (degrees == 0) return;
    // A few slow launches after a change are the change, and must not excuse it.
    error = std::sqrt(2.0) * before.error;
    change.noise_from = "launches";
  }
  change.noise_percent = 100 * critical_value(degrees) * error / *change.before_ns;
}

}  // namespace

ScopeStats as_scope(const KernelStats& kernel) {
  return {kernel.name,   kernel.count,  kernel.total_ns, kernel.total_ns, kernel.min_ns,
          kernel.p50_ns, kernel.p99_ns, kernel.max_ns,   false,           kernel.noise};
}

Diff diff(std::span<const Summary> before, std::span<const Summary> after,
          const DiffOptions& options) {
  const Measure measure = measure_named(options.metric);
  Diff result{.metric = options.metric};
  std::map<Key, std::array<Side, 2>> rows;
  for (const std::size_t which : {0, 1}) {
    for (const Summary& run : which == 0 ? before : after) {
      result.simulated |= is_simulated(run.info);
      for (const auto& [key, row] : rows_of(run)) {
        // Copies differ in size, so they have no percentiles.
        if (key.second == "copy" && options.metric[0] == 'p') continue;
        const auto [value, error] = measure(row);
        Side& side = rows[key][which];
        side.runs.add(value);
        side.count += row.count;
        side.error = error;
        side.degrees = static_cast<double>(row.noise.degrees);
      }
    }
  }

  for (const auto& [key, sides] : rows) {
    const auto& [name, kind] = key;
    const bool marked = kind == "async" || kind == "other lanes";
    ScopeChange change{.name = marked ? fmt::format("{} ({})", name, kind) : name,
                       .count_before = sides[0].mean_count(),
                       .count_after = sides[1].mean_count(),
                       .kind = kind};
    if (sides[0].runs.count > 0) change.before_ns = sides[0].runs.mean();
    if (sides[1].runs.count > 0) change.after_ns = sides[1].runs.mean();
    if (change.before_ns && change.after_ns) {
      const double growth = 100 * (*change.after_ns - *change.before_ns);
      if (*change.before_ns > 0) {
        change.percent = growth / *change.before_ns;
        add_noise(change, sides[0], sides[1]);
      }
      const double allowed = std::max(options.threshold_percent.value_or(0),
                                      options.beyond_noise ? change.noise_percent.value_or(0) : 0);
      change.regressed = (options.threshold_percent || options.beyond_noise) &&
                         growth > allowed * *change.before_ns;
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
