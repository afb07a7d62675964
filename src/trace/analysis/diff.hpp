#pragma once

#include <optional>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/memory.hpp"

namespace accelscope::trace {

struct ScopeChange {
  std::string name;
  std::uint64_t count_before = 0;
  std::uint64_t count_after = 0;
  std::optional<double> before_ns;  ///< Absent if that run has no such scope.
  std::optional<double> after_ns;
  std::optional<double> percent;  ///< Absent without a time before to compare with.
  bool regressed = false;
  std::string kind;  ///< "scope", "async", "kernel" or "copy".
};

struct Diff {
  std::string metric;
  std::vector<ScopeChange> scopes;  ///< The largest growth first.
  std::size_t compared = 0;         ///< Scopes that both runs have.
  std::size_t regressions = 0;
  bool simulated = false;
  std::vector<PeakChange> peaks;  ///< From `diff_peaks`.
};

/// A kernel holds no other, so all its time is its own.
[[nodiscard]] ScopeStats as_scope(const KernelStats& kernel);

/// `metric` is total, self, mean, p50 or p99. A scope regressed if it grew by more than
/// `threshold_percent`.
[[nodiscard]] Diff diff(const Summary& before, const Summary& after, const std::string& metric,
                        std::optional<double> threshold_percent);

}  // namespace accelscope::trace
