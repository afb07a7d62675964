#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/memory.hpp"

namespace accelscope::trace {

struct ScopeChange {
  std::string name;
  std::uint64_t count_before = 0;  ///< These four are means where there are several runs.
  std::uint64_t count_after = 0;
  std::optional<double> before_ns;  ///< Absent if that side has no such scope.
  std::optional<double> after_ns;
  std::optional<double> percent;  ///< Absent without a time before to compare with.
  /// Chance gives a larger change than this once in a hundred times. Absent without repeats.
  std::optional<double> noise_percent;
  std::string noise_from;  ///< "runs", "launches", or empty.
  bool regressed = false;
  std::string kind;  ///< "scope", "async", "other lanes", "kernel" or "copy".
};

struct Diff {
  std::string metric;
  std::vector<ScopeChange> scopes;  ///< The largest growth first.
  std::size_t compared = 0;         ///< Scopes that both sides have.
  std::size_t regressions = 0;
  bool simulated = false;
  std::vector<PeakChange> peaks;  ///< From `diff_peaks`.
};

struct DiffOptions {
  std::string metric = "total";             ///< total, self, mean, p50 or p99.
  std::optional<double> threshold_percent;  ///< A scope regressed if it grew by more.
  bool beyond_noise = false;                ///< And by more than its noise, where that is known.
};

/// A kernel holds no other, so all its time is its own.
[[nodiscard]] ScopeStats as_scope(const KernelStats& kernel);

/// Each side has at least one run.
[[nodiscard]] Diff diff(std::span<const Summary> before, std::span<const Summary> after,
                        const DiffOptions& options = {});

}  // namespace accelscope::trace
