#include "trace/analysis/async_pairer.hpp"

#include <algorithm>

namespace accelscope::trace {
namespace {

// These bound memory. Past them spans are counted as cut, never guessed.
constexpr std::size_t kMaxWaiting = 1 << 20;
constexpr std::size_t kMaxDrops = 1 << 18;

}  // namespace

bool AsyncPairer::lossy(const Place& block) const {
  return overflowed_ || drop_count_ == kMaxDrops || !info_.lost_times.empty() ||
         drops_.contains(block);
}

bool AsyncPairer::loss_between(const Place& block, std::int64_t start, std::int64_t end) const {
  if (drop_count_ == kMaxDrops) return true;
  if (const auto found = drops_.find(block); found != drops_.end()) {
    const auto next = std::upper_bound(found->second.begin(), found->second.end(), start);
    if (next != found->second.end() && *next <= end) return true;
  }
  return std::any_of(info_.lost_times.begin(), info_.lost_times.end(),
                     [&](const TimeRange& lost) { return lost.touches(start, end); });
}

void AsyncPairer::add_drop(const Track& track, std::int64_t resumed_ns) {
  if (drop_count_ == kMaxDrops) return;
  drops_[block_of(track)].push_back(resumed_ns);
  ++drop_count_;
}

void AsyncPairer::deliver(std::uint32_t name, const Half& begin, const Half* end, bool lost) {
  const std::int64_t duration = end ? end->time_ns - begin.time_ns : 0;
  deliver_({.track = &begin.track,
            .start_ns = begin.time_ns,
            .end_ns = begin.time_ns + duration,
            .duration_ns = duration,
            .self_ns = duration,
            .name = name,
            .sm = begin.sm,
            .shape = Scope::Shape::async,
            .finished = end != nullptr},
           lost);
}

void AsyncPairer::add(const Run& run, const Event& event) {
  const Place block = block_of(run.track);
  const Half half{event.time_ns, run.track, run.sm, event.kind == EventKind::async_begin};
  const auto entry = waiting_.try_emplace({block, event.name, event.value}).first;
  Waiting& waiting = entry->second;
  if (!waiting.held_back && !waiting.halves.empty() &&
      waiting.halves[waiting.first].begins != half.begins) {
    const Half& other = waiting.halves[waiting.first];
    const Half& begin = half.begins ? half : other;
    const Half& end = half.begins ? other : half;
    waiting.held_back = begin.time_ns > end.time_ns || lossy(block);
    if (!waiting.held_back) {
      deliver(event.name, begin, &end, false);
      --waiting_count_;
      if (++waiting.first == waiting.halves.size()) {
        waiting_.erase(entry);
      } else if (2 * waiting.first > waiting.halves.size()) {
        waiting.halves.erase(waiting.halves.begin(),
                             waiting.halves.begin() + std::exchange(waiting.first, 0));
      }
      return;
    }
  }
  waiting.halves.push_back(half);
  if (++waiting_count_ == kMaxWaiting) {
    overflowed_ = true;
    finish();
  }
}

void AsyncPairer::finish() {
  for (auto& [block, times] : drops_) std::sort(times.begin(), times.end());
  for (auto& [key, waiting] : waiting_) {
    const auto& [block, name, value] = key;
    const std::span halves = std::span(waiting.halves).subspan(waiting.first);
    std::stable_sort(halves.begin(), halves.end(),
                     [](const Half& a, const Half& b) { return a.time_ns < b.time_ns; });
    for (std::size_t i = 0; i < halves.size(); ++i) {
      const Half& half = halves[i];
      const Half* next = i + 1 < halves.size() ? &halves[i + 1] : nullptr;
      const bool alone = i == 0 || !halves[i - 1].begins;
      if (half.begins && alone && next && !next->begins &&
          !loss_between(block, half.time_ns, next->time_ns)) {
        deliver(name, half, next, false);
        ++i;
      } else {
        deliver(name, half, nullptr, lossy(block) || !info_.complete);
      }
    }
  }
  waiting_.clear();
  waiting_count_ = 0;
}

}  // namespace accelscope::trace
