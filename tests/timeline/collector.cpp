#include "collector.hpp"

#include "spins.hpp"

namespace accelscope::test {

Collector::Collector(SessionOptions options, const recording::ShapeOverride& shape,
                     std::unique_ptr<recording::Target> target)
    : session([&] {
        options.on_run = [this, first = options.on_run](const Run& run) {
          if (first) first(run);
          const std::lock_guard lock(mutex_);
          Recorded& track =
              tracks[{run.track.launch, run.track.block, run.track.warp, run.track.lane}];
          track.events.insert(track.events.end(), run.events.begin(), run.events.end());
          track.sms.insert(run.sm);
          track.dropped += run.dropped;
          track.stall_ns += run.stall_ns;
          track.flow = run.flow;
          track.ended = run.last;
        };
        return target ? std::make_shared<recording::SessionCore>(std::move(target), options, shape)
                      : std::make_shared<recording::SessionCore>(options, shape);
      }()) {}

std::string Collector::spell(const Recorded& track) const {
  std::string text;
  for (const Event& event : track.events) {
    if (!text.empty()) text += ' ';
    if (!has_value(event.kind)) text += "+-!"[static_cast<int>(event.kind)];
    text += session.name(event.name);
    if (has_value(event.kind)) text += '=' + std::to_string(static_cast<std::int64_t>(event.value));
  }
  return text;
}

std::map<std::string, std::size_t> Collector::spellings() const {
  std::map<std::string, std::size_t> counts;
  for (const auto& [key, track] : tracks) ++counts[spell(track)];
  return counts;
}

std::size_t Collector::launches() const {
  std::set<std::uint64_t> seen;
  for (const auto& [key, track] : tracks) seen.insert(key.launch);
  return seen.size();
}

bool Collector::all_numbered(std::size_t events_each) const {
  for (const auto& [key, track] : tracks) {
    if (track.events.size() != events_each) return false;
    for (std::size_t i = 0; i < events_each; ++i) {
      if (track.events[i].name != (kNumericId | (i & 0xFFFF))) return false;
      if (i > 0 && track.events[i].time_ns < track.events[i - 1].time_ns) return false;
    }
  }
  return !tracks.empty();
}

bool Collector::all_scopes_span_their_spins(unsigned turns) const {
  for (const auto& [key, track] : tracks) {
    if (track.events.size() != 2 * turns) return false;
    for (std::size_t turn = 0; turn < turns; ++turn) {
      const std::int64_t took = track.events[2 * turn + 1].time_ns - track.events[2 * turn].time_ns;
      if (took < static_cast<std::int64_t>(spin_ns(turn) * 9 / 10)) return false;
    }
  }
  return !tracks.empty();
}

recording::ShapeOverride tiny_pool(unsigned sms, unsigned warps_per_sm, unsigned spare) {
  return [=](recording::PoolShape& shape) {
    shape.logs = {sms, warps_per_sm, spare, 2};
    shape.chunk_bytes = 512;
    shape.chunks = shape.logs.all() + 9;
  };
}

std::string spelling_of_loop(unsigned turns) {
  std::string text = "+all";
  for (unsigned turn = 0; turn < turns; ++turn) text += " +outer +inner -inner -outer !done";
  return text + " -all";
}

}  // namespace accelscope::test
