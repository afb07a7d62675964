#include "trace/analysis/launches.hpp"

#include <fmt/core.h>

#include <numeric>
#include <tuple>

#include "trace/analysis/event_text.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {
namespace {

// How far the driver's clock and the recorder's may be apart, once both are on the host's.
constexpr std::int64_t kClockSlackNs = 50'000;
constexpr unsigned kReplayBits = 24;
constexpr std::size_t kMostCandidates = 256;
// While the trace is surveyed, the pieces of launches further apart than this are joined later.
constexpr std::size_t kMostLookedUp = 1 << 14;

std::pair<std::uint32_t, std::uint64_t> key_of(const Launch& launch) {
  return {launch.source, launch.id};
}

void absorb(Launch& launch, const Launch& piece) {
  launch.extent.add(piece.extent.start_ns, piece.extent.end_ns);
  launch.events += piece.events;
  if (piece.flow != 0) launch.flow = piece.flow;
}

}  // namespace

Launches::Launches(Reader& reader) : info_(reader.info()) {
  if (!reader.read_launch_index([this](const LaunchPiece& piece) { add(piece); })) {
    launches_.clear();
    unordered_.clear();
    reader.rewind_to({SourceKind::kernel});
    while (const Batch* batch = reader.next()) {
      for (const Run& run : batch->runs) {
        if (info_.sources[run.track.source].kind != SourceKind::kernel) break;
        Extent time;
        time.add(run);
        add({run.track.source, run.track.launch, run.flow, run.events.size(),
             TimeRange{time.start_ns, time.end_ns}});
      }
    }
  }
  put_in_order();
  find_kernels(reader);
  reader.rewind();
}

void Launches::add(const LaunchPiece& piece) {
  if (unordered_.size() == kMostLookedUp) unordered_.clear();
  const bool same = current_ < launches_.size() &&
                    key_of(launches_[current_]) == std::pair(piece.source, piece.launch);
  absorb(same ? launches_[current_] : turn_to(piece.source, piece.launch),
         {.flow = piece.flow,
          .events = piece.events,
          .extent = piece.events != 0 ? Extent{piece.time.from_ns, piece.time.to_ns} : Extent()});
}

Launch& Launches::turn_to(std::uint32_t source, std::uint64_t id) {
  const auto found = std::ranges::lower_bound(by_id_, std::pair(source, id), {},
                                              [&](auto one) { return key_of(launches_[one]); });
  if (found != by_id_.end() && key_of(launches_[*found]) == std::pair(source, id)) {
    return launches_[current_ = *found];
  }
  std::uint32_t& number = unordered_[{id, 0, source}];
  if (number == 0) {
    launches_.push_back({.id = id, .source = source});
    number = launches_.size();
  }
  return launches_[current_ = number - 1];
}

void Launches::put_in_order() {
  unordered_ = {};
  std::ranges::sort(launches_, {}, key_of);
  std::size_t kept = 0;
  for (const Launch& piece : launches_) {
    if (kept != 0 && key_of(launches_[kept - 1]) == key_of(piece)) {
      absorb(launches_[kept - 1], piece);
    } else {
      launches_[kept++] = piece;
    }
  }
  launches_.resize(kept);
  std::ranges::sort(launches_, {}, [](const Launch& launch) {
    return std::tuple(launch.extent.start_ns, launch.id, launch.source);
  });
  by_id_.resize(kept);
  std::iota(by_id_.begin(), by_id_.end(), 0);
  std::ranges::sort(by_id_, {}, [&](std::uint32_t one) { return key_of(launches_[one]); });
}

std::uint32_t Launches::add_name(const Reader& reader, std::uint32_t name) {
  const auto [entry, added] = name_indices_.try_emplace(reader.plain_name(name), names_.size());
  if (added) names_.push_back(std::make_shared<const std::string>(reader.name(name)));
  return entry->second;
}

// The grid id tells which span is a launch's. Without one, it is the span around the launch.
void Launches::match(const Reader& reader, const Run& run, const Event& span,
                     std::vector<std::uint8_t>& scores) {
  const Extent time{span.time_ns, end_of(span)};
  auto launch = std::partition_point(launches_.begin(), launches_.end(), [&](const Launch& one) {
    return one.extent.start_ns < time.start_ns - kClockSlackNs;
  });
  for (std::size_t tried = 0; launch != launches_.end() && tried < kMostCandidates &&
                              launch->extent.start_ns <= time.end_ns + kClockSlackNs;
       ++launch, ++tried) {
    const std::int64_t middle = launch->extent.start_ns + launch->extent.length() / 2;
    const bool around = middle >= time.start_ns && middle <= time.end_ns;
    const bool same_grid = run.track.launch != 0 && launch->id >> kReplayBits == run.track.launch;
    if (!same_grid && !around) continue;
    const bool same_device =
        info_.sources[launch->source].name == info_.sources[run.track.source].name;
    if (!same_grid && !same_device && run.track.launch != 0) continue;
    const int score = (same_grid ? 4 : 0) + (same_device ? 2 : 0) + (around ? 1 : 0);
    std::uint8_t& best = scores[launch - launches_.begin()];
    if (score <= best || attribute_text(reader.details(span.name), attribute::kKind) != "kernel")
      continue;
    best = score;
    launch->kernel = time;
    launch->name = add_name(reader, span.name);
  }
}

void Launches::find_kernels(Reader& reader) {
  if (launches_.empty()) return;
  std::vector<std::uint32_t> by_flow;
  for (const Launch& launch : launches_) {
    if (launch.flow != 0) by_flow.push_back(number(launch));
  }
  const auto flow_of = [&](std::uint32_t one) { return launches_[one].flow; };
  std::ranges::sort(by_flow, {}, flow_of);
  std::vector<std::uint8_t> scores(launches_.size());
  reader.rewind_to({SourceKind::host, SourceKind::device});
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      const bool on_device = info_.sources[run.track.source].kind == SourceKind::device;
      for (const Event& event : run.events) {
        if (on_device && event.kind == EventKind::span) match(reader, run, event, scores);
        if (event.kind != EventKind::launch) continue;
        // A graph's replays all have the flow of its capture.
        for (const std::uint32_t one :
             std::span(std::ranges::lower_bound(by_flow, event.value, {}, flow_of),
                       std::ranges::upper_bound(by_flow, event.value, {}, flow_of))) {
          if (launches_[one].name != 0 && launches_[one].kernel.empty()) break;
          if (launches_[one].name == 0) launches_[one].name = add_name(reader, event.name);
        }
      }
    }
  }
}

std::string Launches::title(const Launch& launch) const {
  return fmt::format("launch {}{}{}", number(launch), launch.name != 0 ? ": " : "",
                     name(launch.name));
}

}  // namespace accelscope::trace
