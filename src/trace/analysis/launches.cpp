#include "trace/analysis/launches.hpp"

#include <tuple>

#include "trace/analysis/event_text.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kRecentLaunches = 4096;
constexpr std::uint32_t kMaxSms = 2048;
constexpr std::int64_t kNever = INT64_MIN;
// How far the driver's clock and the recorder's may be apart, once both are on the host's.
constexpr std::int64_t kClockSlackNs = 50'000;
constexpr unsigned kReplayBits = 24;
constexpr std::size_t kMostCandidates = 256;

}  // namespace

[[gnu::noinline]] void Launches::turn_to(const Place& place) {
  std::size_t& number = numbers_[place];
  if (number == 0) {
    if (recent_.size() < kRecentLaunches) recent_.emplace_back();
    SmTimes& times = recent_[launches_.size() % kRecentLaunches];
    settle(times);
    times.launch = launches_.size();
    launches_.push_back({.place = place});
    number = launches_.size();
  }
  current_ = number - 1;
}

void Launches::add(const Run& run) {
  if (launches_.empty() || launches_[current_].place != launch_of(run.track)) {
    if (info_.sources[run.track.source].kind != SourceKind::kernel) return;
    turn_to(launch_of(run.track));
  }
  Launch& launch = launches_[current_];
  launch.extent.add(run);
  if (run.flow != 0) launch.flow = run.flow;
  launch.stats.events += run.events.size();
  launch.stats.dropped += run.dropped;
  launch.stats.stall_ns += run.stall_ns;
  SmTimes& times = recent_[current_ % kRecentLaunches];
  if (times.launch == current_ && run.sm < kMaxSms && !run.events.empty()) {
    if (run.sm >= times.last_ns.size()) times.last_ns.resize(run.sm + 1, kNever);
    times.last_ns[run.sm] = std::max(times.last_ns[run.sm], run.events.back().time_ns);
  }
}

void Launches::settle(SmTimes& times) {
  if (times.last_ns.empty()) return;
  Launch& launch = launches_[times.launch];
  double idle = 0;
  for (const std::int64_t last : times.last_ns) {
    if (last == kNever) continue;
    idle += static_cast<double>(launch.extent.end_ns - last);
    ++launch.stats.sms;
  }
  launch.stats.tail_idle_ns = static_cast<std::int64_t>(idle / launch.stats.sms);
  times.last_ns.clear();
}

void Launches::finish() {
  for (SmTimes& times : recent_) settle(times);
  std::sort(launches_.begin(), launches_.end(), [](const Launch& a, const Launch& b) {
    return std::tie(a.extent.start_ns, a.place) < std::tie(b.extent.start_ns, b.place);
  });
  for (std::size_t number = 0; number < launches_.size(); ++number) {
    Launch& launch = launches_[number];
    launch.stats.number = number;
    launch.stats.source = launch.place.source;
    launch.stats.start_ns = launch.extent.empty() ? 0 : launch.extent.start_ns - info_.start_ns;
    launch.stats.duration_ns = launch.extent.length();
    numbers_[launch.place] = number + 1;
  }
}

// The grid id tells which span is a launch's. Without one, it is the span around the launch.
void Launches::match(const Reader& reader, const Run& run, const Event& span,
                     std::vector<int>& scores) {
  const Extent time{span.time_ns, end_of(span)};
  auto launch = std::partition_point(launches_.begin(), launches_.end(), [&](const Launch& one) {
    return one.extent.start_ns < time.start_ns - kClockSlackNs;
  });
  for (std::size_t tried = 0; launch != launches_.end() && tried < kMostCandidates &&
                              launch->extent.start_ns <= time.end_ns + kClockSlackNs;
       ++launch, ++tried) {
    const std::int64_t middle = launch->extent.start_ns + launch->extent.length() / 2;
    const bool around = middle >= time.start_ns && middle <= time.end_ns;
    const bool same_grid =
        run.track.launch != 0 && launch->place.launch >> kReplayBits == run.track.launch;
    const bool same_device =
        info_.sources[launch->place.source].name == info_.sources[run.track.source].name;
    if (!same_grid && !(around && (same_device || run.track.launch == 0))) continue;
    const int score = (same_grid ? 4 : 0) + (same_device ? 2 : 0) + (around ? 1 : 0);
    int& best = scores[launch - launches_.begin()];
    if (score <= best || attribute_text(reader.details(span.name), attribute::kKind) != "kernel")
      continue;
    best = score;
    launch->kernel = time;
    launch->stats.name = reader.name(span.name);
  }
}

void Launches::find_kernels(Reader& reader) {
  if (launches_.empty()) return;
  FlatMap<std::uint64_t, Launch*> by_flow;
  for (Launch& launch : launches_) {
    if (launch.flow != 0) by_flow[launch.flow] = &launch;
  }
  std::vector<int> scores(launches_.size());
  reader.rewind_to({SourceKind::host, SourceKind::device});
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      const bool on_device = info_.sources[run.track.source].kind == SourceKind::device;
      for (const Event& event : run.events) {
        if (on_device && event.kind == EventKind::span) match(reader, run, event, scores);
        Launch** marked = event.kind == EventKind::launch ? by_flow.find(event.value) : nullptr;
        if (marked && (*marked)->kernel.empty()) (*marked)->stats.name = reader.name(event.name);
      }
    }
  }
  reader.rewind();
}

const Launch* Launches::of(const Track& track) {
  const std::size_t* number = numbers_.find(launch_of(track));
  return number ? &launches_[*number - 1] : nullptr;
}

Launches survey_launches(Reader& reader) {
  Launches launches(reader.info());
  reader.rewind();
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) launches.add(run);
  }
  launches.finish();
  reader.rewind();
  return launches;
}

}  // namespace accelscope::trace
