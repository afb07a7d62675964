#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/flat_map.hpp"

namespace accelscope::trace {

/// Keeps the events of some stretches of time. A scope is kept whole if it begins in one, and a
/// span if it touches one.
class WindowFilter {
 public:
  explicit WindowFilter(std::vector<TimeRange> windows) : windows_(std::move(windows)) {}

  [[nodiscard]] bool touches(std::int64_t start, std::int64_t end) const;
  /// Whether all events of this kind are kept between these times, so that it need not see them.
  [[nodiscard]] bool keeps_all(EventKind kind, std::int64_t start, std::int64_t end) const;
  /// Give it each run of the track, in order.
  void apply(const Track& track, std::vector<Event>& events);

 private:
  [[nodiscard]] bool keeps(const Track& track, const Event& event);

  std::vector<TimeRange> windows_;
  FlatMap<Track, std::vector<std::pair<std::uint32_t, bool>>> open_;  // Names, and whether kept.
  std::multiset<std::tuple<Place, std::uint32_t, std::uint64_t>> open_async_;
  bool kept_last_ = false;
};

}  // namespace accelscope::trace
