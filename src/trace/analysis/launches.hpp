#pragma once

#include <algorithm>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/flat_map.hpp"

namespace accelscope::trace {

/// From the first to the last of some events.
struct Extent {
  std::int64_t start_ns = INT64_MAX;
  std::int64_t end_ns = INT64_MIN;

  [[nodiscard]] bool empty() const { return start_ns > end_ns; }
  [[nodiscard]] std::int64_t length() const { return empty() ? 0 : end_ns - start_ns; }
  void add(std::int64_t start, std::int64_t end) {
    start_ns = std::min(start_ns, start);
    end_ns = std::max(end_ns, end);
  }
  void add(const Run& run) {
    if (!run.events.empty()) add(run.events.front().time_ns, run.events.back().time_ns);
  }
};

struct Launch {
  Place place;
  Extent extent;
  std::uint64_t flow = 0;
  Extent kernel;  ///< As the driver timed it, if the trace tells.
  LaunchStats stats;
};

/// Gathers the launches of kernel sources and numbers them in order of start.
class Launches {
 public:
  explicit Launches(const Info& info) : info_(info) {}

  void add(const Run& run);
  /// Call it once, after the last `add`.
  void finish();
  /// After `finish`: reads the kernels' names and times from the other sources, and rewinds.
  void find_kernels(Reader& reader);

  [[nodiscard]] const std::vector<Launch>& all() const { return launches_; }
  /// Null for a track of another kind of source.
  [[nodiscard]] const Launch* of(const Track& track);

 private:
  /// When each SM last recorded. Only recent launches have one, which keeps memory low.
  struct SmTimes {
    std::size_t launch = 0;
    std::vector<std::int64_t> last_ns;
  };

  void turn_to(const Place& place);
  void settle(SmTimes& times);
  void match(const Reader& reader, const Run& run, const Event& span, std::vector<int>& scores);

  const Info& info_;
  std::vector<Launch> launches_;
  FlatMap<Place, std::size_t> numbers_;  // Plus 1.
  std::vector<SmTimes> recent_;
  std::size_t current_ = 0;
};

/// Reads the whole trace for its launches, and rewinds.
[[nodiscard]] Launches survey_launches(Reader& reader);

}  // namespace accelscope::trace
