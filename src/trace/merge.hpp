#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

/// How one input was put on the merged trace's clock.
struct Alignment {
  enum class Basis {
    same_clock,  ///< It shares CLOCK_MONOTONIC with the reference.
    wall_clock,  ///< By CLOCK_REALTIME, which adds the hosts' own disagreement to `error_ns`.
    same_host,   ///< By CLOCK_REALTIME of one host.
    start,       ///< It has no place in wall-clock time, so it starts with the reference.
  };

  std::filesystem::path path;
  Info info;
  Basis basis = Basis::same_clock;
  std::int64_t shift_ns = 0;
  std::int64_t error_ns = 0;  ///< The largest error of its sources against its own host's clock.
};

struct MergeOptions {
  /// Adds the host and process id to each source's name when there are several inputs.
  bool label_sources = true;
  Progress progress;
  /// If set, only what happened in these times on the merged clock is kept. Launches stay whole,
  /// and so do ledgers, in which each figure rests on all that came before.
  std::optional<std::vector<TimeRange>> windows;
  /// A number for each input, or none. Inputs that share one are successive pieces of a recording,
  /// and get the same sources.
  std::vector<std::size_t> series;
  /// Copies whole blocks where it can, far faster, trusting their checksums in place of reading
  /// them.
  bool trusts_inputs = false;
};

/// Joins traces on the clock of the first that has a place in wall-clock time, and replaces
/// `output` in one step. A cut or damaged input gives what it holds, and an incomplete result.
std::vector<Alignment> merge_traces(const std::vector<std::filesystem::path>& inputs,
                                    const std::filesystem::path& output,
                                    const MergeOptions& options = {});

/// One sentence that states the alignment and its error.
[[nodiscard]] std::string describe(const Alignment& alignment);

}  // namespace accelscope::trace
