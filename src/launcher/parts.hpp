#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "accelscope/trace.hpp"
#include "core/path_claim.hpp"
#include "launcher/injection.hpp"

namespace accelscope::launcher {

/// What to record, and when.
struct RecordOptions {
  std::filesystem::path output;
  bool calls = false;
  bool stacks = false;
  bool ledger = true;
  bool tensor_stacks = false;
  std::chrono::milliseconds interval{50};  ///< Between samples.

  std::optional<std::chrono::milliseconds> delay;
  std::optional<std::chrono::milliseconds> duration;
  std::optional<std::chrono::milliseconds> keep_last;
  bool starts_paused = false;

  std::optional<std::string> inside;  ///< A pattern of the kernels that get twins.
  std::optional<std::string> sites;
  std::optional<std::uint64_t> warm_up;
};

struct Joined {
  std::size_t recordings = 0;         ///< Parts beside the samples.
  std::vector<std::string> warnings;  ///< What the processes could not print themselves.
};

/// The folder `<output>.parts`, in which each process of a recording writes traces of its own, and
/// the window, which they learn of through it. Not thread-safe.
class Parts {
 public:
  /// Throws if the options disagree, or the output cannot be written.
  explicit Parts(RecordOptions options);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::filesystem::path samples_path() const { return folder_ / "samples.ascope"; }
  /// What makes a process take part.
  [[nodiscard]] Variables variables(const std::filesystem::path& library) const;

  [[nodiscard]] bool is_open() const { return open_; }
  void set_open(bool open);
  /// Opens or closes the window if its time has come. Returns how long until that next happens.
  std::chrono::nanoseconds keep_time();

  /// Writes the output, and removes the folder unless a process still writes to it. If the output
  /// cannot be written, it throws and the folder stays.
  Joined join();
  void discard();

 private:
  RecordOptions options_;
  std::filesystem::path folder_;
  std::optional<PathClaim> claim_;  // Of the output, until it is written.
  bool open_ = true;
  std::vector<trace::TimeRange> windows_;
  std::optional<std::int64_t> next_change_ns_;
};

}  // namespace accelscope::launcher
