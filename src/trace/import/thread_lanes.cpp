#include "trace/import/thread_lanes.hpp"

#include <array>

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxLanes = 256;
constexpr std::size_t kMaxDepth = 1000;
constexpr std::size_t kRunEvents = 2048;

}  // namespace

void ThreadLanes::add(const TimedRecord& record) {
  if (record.kind != EventKind::begin) {
    close_until(0, record.time_ns);
    return emit(0, {record.time_ns, record.value, record.name, record.kind});
  }
  const Event begin{record.time_ns, 0, record.name, EventKind::begin};
  const Event end{record.end_ns(), 0, record.name, EventKind::end};
  for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
    if (lane == lanes_.size()) lanes_.emplace_back();
    close_until(lane, begin.time_ns);
    std::vector<Event>& ends = lanes_[lane].ends;
    if (ends.empty() || (ends.back().time_ns >= end.time_ns && ends.size() < kMaxDepth)) {
      ends.push_back(end);
      return emit(lane, begin);
    }
  }
  Track own = track_;
  own.launch = ++overflowed_;
  stream_.append({.track = own, .events = std::array{begin, end}, .last = true});
}

void ThreadLanes::finish() {
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    close_until(lane, INT64_MAX);
    write(lane, true);
  }
}

void ThreadLanes::close_until(std::size_t lane, std::int64_t time_ns) {
  std::vector<Event>& ends = lanes_[lane].ends;
  for (; !ends.empty() && ends.back().time_ns <= time_ns; ends.pop_back()) emit(lane, ends.back());
}

void ThreadLanes::emit(std::size_t lane, const Event& event) {
  if (lanes_[lane].events.size() == kRunEvents) write(lane, false);
  lanes_[lane].events.push_back(event);
}

void ThreadLanes::write(std::size_t lane, bool last) {
  Track track = track_;
  track.warp = lane;
  stream_.append({.track = track, .events = lanes_[lane].events, .last = last});
  lanes_[lane].events.clear();
}

}  // namespace accelscope::trace
