#include "recording/history.hpp"

#include <map>
#include <tuple>

namespace accelscope::recording {

void History::add(const Run& run) {
  const Clock::time_point now = Clock::now();
  auto kept = std::make_shared<const StoredRun>(StoredRun{now, run, {run.events.begin(), run.events.end()}});
  const std::lock_guard lock(mutex_);
  bytes_ += kept->bytes();
  runs_.push_back(std::move(kept));
  forget_old(now);
}

void History::forget_old(Clock::time_point now) {
  while (!runs_.empty() && (bytes_ > most_bytes_ || now - runs_.front()->arrived > window_)) {
    cut_until_ = runs_.front()->arrived + window_;
    bytes_ -= runs_.front()->bytes();
    runs_.pop_front();
  }
}

bool History::replay(const std::function<void(const Run&)>& visit) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  forget_old(now);
  const auto runs = runs_;
  const bool whole = cut_until_ <= now;
  lock.unlock();

  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, int, int>, std::size_t> depths;
  std::vector<Event> events;
  for (const auto& kept : runs) {
    const Track& track = kept->run.track;
    const auto depth =
        depths.try_emplace({track.source, track.launch, track.block, track.warp, track.lane}).first;
    events.clear();
    for (const Event& event : kept->events) {
      if (event.kind == EventKind::end && depth->second == 0) continue;
      if (event.kind == EventKind::begin) ++depth->second;
      if (event.kind == EventKind::end) --depth->second;
      events.push_back(event);
    }
    if (depth->second == 0) depths.erase(depth);
    Run run = kept->run;
    run.events = events;
    visit(run);
  }
  return whole;
}

}  // namespace accelscope::recording
