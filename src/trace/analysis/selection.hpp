#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/launches.hpp"

namespace accelscope::trace {

/// Tells which of a trace's names are among some texts.
class NameMatcher {
 public:
  NameMatcher(const Reader& reader, std::vector<std::string> texts);

  [[nodiscard]] bool empty() const { return texts_.empty(); }
  [[nodiscard]] bool matches(std::uint32_t name);
  [[nodiscard]] bool all_matched() const;
  /// Throws `bad_input`, listing the names that were seen, if a text has matched none.
  void check_all_matched() const;

 private:
  const Reader& reader_;
  std::vector<std::string> texts_;
  std::set<std::uint32_t> ids_;
  std::set<std::string> matched_;
  std::set<std::string> others_;
  FlatMap<std::uint64_t, bool> verdicts_;
};

/// A Filter, resolved against one trace.
class Selection {
 public:
  /// Throws `bad_input` for an unknown launch.
  Selection(const Reader& reader, const Filter& filter, Launches& launches);

  [[nodiscard]] bool has(const Track& track) { return all_tracks_ || chooses(track); }
  [[nodiscard]] bool has(std::uint32_t name, std::int64_t start, std::int64_t end) {
    return whole_tracks_ || ((names_.empty() || names_.matches(name)) &&
                             (!kernel_ || !is_other_work(name)) && time_.touches(start, end));
  }
  [[nodiscard]] bool has(const Event& event) {
    return has(event.name, event.time_ns, event.time_ns);
  }
  [[nodiscard]] bool has_stall(const Run& run) const {
    return run.stall_ns != 0 && time_.touches(run.stall_at_ns, run.stall_at_ns + run.stall_ns);
  }
  [[nodiscard]] bool has(const Launch& launch) const {
    return (!launch_ || launches_.number(launch) == *launch_) && kernels_[launch.name] &&
           time_.touches(launch.extent.start_ns, launch.extent.end_ns);
  }
  [[nodiscard]] const TimeRange& time() const { return time_; }
  [[nodiscard]] bool takes_whole_tracks() const { return whole_tracks_; }
  [[nodiscard]] bool takes_everything() const { return whole_tracks_ && all_tracks_; }
  [[nodiscard]] bool has_window() const {
    return time_.from_ns != TimeRange().from_ns || time_.to_ns != TimeRange().to_ns;
  }
  /// For `Reader::rewind_kernels`: from the first chosen launch's start to the last one's end.
  [[nodiscard]] TimeRange time_of_launches() const;

  /// Reads until all that was named has been met, also by `others`. Whether a name exists outside
  /// the part that was read is what tells an empty answer from a wrong question.
  void look_everywhere(Reader& reader, std::span<NameMatcher> others = {});
  /// After reading: whether the block, warp, kernel and names were all met.
  [[nodiscard]] bool all_found() const;
  /// Throws `bad_input`, saying what was not.
  void check_all_found() const;

 private:
  [[nodiscard]] bool chooses(const Track& track);
  /// Whether this is a copy, a gap, or a kernel that was not chosen.
  [[nodiscard]] bool is_other_work(std::uint32_t name);
  [[nodiscard]] bool chooses_kernel(const std::string& name);

  const Reader& reader_;
  Launches& launches_;
  TimeRange time_;
  std::optional<std::uint64_t> launch_;
  std::optional<std::uint64_t> block_;
  std::optional<std::uint64_t> warp_;
  std::optional<std::string> kernel_;
  std::vector<bool> kernels_;  // By a launch's name.
  FlatMap<std::uint64_t, bool> other_work_;
  std::set<std::string> other_kernels_;
  NameMatcher names_;
  bool all_tracks_ = false;
  bool whole_tracks_ = false;
  bool any_track_ = false;
  bool any_kernel_ = false;
};

}  // namespace accelscope::trace
