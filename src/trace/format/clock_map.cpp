#include "trace/format/clock_map.hpp"

#include <algorithm>
#include <utility>

#include "trace/format/format.hpp"

namespace accelscope::trace {
namespace {

// Syncs closer than this many times their errors would bend durations by over 0.1%.
constexpr std::int64_t kMinSpacing = 1000;

using Wide = __int128_t;
constexpr int kDriftBits = 48;

}  // namespace

void ClockMap::add(const ClockSync& sync) {
  const ClockSync bounded{bounded_time(sync.source_ns), bounded_time(sync.host_ns),
                          std::clamp<std::int64_t>(sync.error_ns, 0, kMaxTime)};
  if (!syncs_.empty() && syncs_.back().source_ns == bounded.source_ns) return;
  syncs_.push_back(bounded);
  stale_ = true;
}

void ClockMap::prepare() {
  if (!std::exchange(stale_, false)) return;
  std::stable_sort(syncs_.begin(), syncs_.end(),
                   [](const auto& a, const auto& b) { return a.source_ns < b.source_ns; });
  std::vector<ClockSync> kept;
  for (const ClockSync& sync : syncs_) {
    if (kept.empty()) {
      kept.push_back(sync);
      continue;
    }
    ClockSync& before = kept.back();
    const std::int64_t spacing = sync.source_ns - before.source_ns;
    if (spacing == 0 || sync.host_ns <= before.host_ns) continue;
    if (spacing / kMinSpacing >= sync.error_ns + before.error_ns) {
      kept.push_back(sync);
    } else if (sync.error_ns < before.error_ns / 2) {
      before = sync;
    }
  }
  segments_.assign(1, {.offset_ns = kept[0].host_ns - kept[0].source_ns});
  error_ns_ = 0;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    Segment segment{kept[i].source_ns, kept[i].source_ns, kept[i].host_ns - kept[i].source_ns};
    if (i + 1 < kept.size()) {
      const ClockSync& next = kept[i + 1];
      const Wide gain = next.host_ns - next.source_ns - segment.offset_ns;
      segment.drift = static_cast<std::int64_t>(
          std::min<Wide>((gain << kDriftBits) / (next.source_ns - segment.source_ns), INT64_MAX));
    }
    segments_.push_back(segment);
    error_ns_ = std::max(error_ns_, kept[i].error_ns);
  }
}

std::int64_t ClockMap::Segment::map(std::int64_t time) const {
  const auto drifted = static_cast<std::int64_t>(
      (Wide{time - source_ns} * drift + (Wide{1} << (kDriftBits - 1))) >> kDriftBits);
  return time + offset_ns + drifted;
}

std::size_t ClockMap::segment_at(std::int64_t source_ns) const {
  const auto after =
      std::partition_point(segments_.begin(), segments_.end(),
                           [&](const Segment& segment) { return segment.from_ns <= source_ns; });
  return after - segments_.begin() - 1;
}

std::int64_t ClockMap::to_host(std::int64_t source_ns) const {
  source_ns = bounded_time(source_ns);
  return bounded_time(segments_[segment_at(source_ns)].map(source_ns));
}

void ClockMap::to_host(std::span<Event> events) const {
  for (auto event = events.begin(); event != events.end();) {
    const std::size_t index = segment_at(event->time_ns);
    const Segment segment = segments_[index];
    event->time_ns = to_host(event->time_ns);
    // Between these, neither a time nor what it maps to needs bounding.
    const std::int64_t from = std::max({segment.from_ns, -kMaxTime, -kMaxTime - segment.offset_ns});
    const std::int64_t until =
        index + 1 < segments_.size() ? segments_[index + 1].from_ns : kMaxTime;
    const std::int64_t to = std::min(until, kMaxTime - segment.offset_ns);
    for (++event; event != events.end() && event->time_ns >= from && event->time_ns < to; ++event) {
      event->time_ns = segment.map(event->time_ns);
    }
  }
}

}  // namespace accelscope::trace
