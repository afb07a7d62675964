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
  /// `launches` is needed only for a filter by launch. Throws `bad_input` for an unknown one.
  Selection(const Reader& reader, const Filter& filter, const Launches* launches);

  [[nodiscard]] bool has(const Track& track) {
    if (launch_ && launch_of(track) != *launch_) return false;
    if (block_ && track.block != *block_) return false;
    return any_track_ = true;
  }
  [[nodiscard]] bool has(std::uint32_t name, std::int64_t start, std::int64_t end) {
    return whole_tracks_ || ((names_.empty() || names_.matches(name)) && time_.touches(start, end));
  }
  [[nodiscard]] bool has(const Event& event) {
    return has(event.name, event.time_ns, event.time_ns);
  }
  [[nodiscard]] bool has_stall(const Run& run) const {
    return run.stall_ns != 0 && time_.touches(run.stall_at_ns, run.stall_at_ns + run.stall_ns);
  }
  [[nodiscard]] bool has(const Launch& launch) const {
    return (!launch_ || launch.place == *launch_) &&
           time_.touches(launch.extent.start_ns, launch.extent.end_ns);
  }
  [[nodiscard]] const TimeRange& time() const { return time_; }
  [[nodiscard]] bool takes_whole_tracks() const { return whole_tracks_; }

  /// After reading: throws `bad_input` if the block or a name was never met.
  void check_all_found() const;

 private:
  TimeRange time_;
  std::optional<Place> launch_;
  std::optional<std::uint64_t> block_;
  NameMatcher names_;
  bool whole_tracks_ = false;
  bool any_track_ = false;
};

}  // namespace accelscope::trace
