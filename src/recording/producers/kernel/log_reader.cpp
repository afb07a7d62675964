#include "recording/producers/kernel/log_reader.hpp"

#include <cmath>

#include "recording/producers/host/host_events.hpp"
#include "recording/producers/kernel/records.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr u64 kEventBits = u64{kEventMask} << 32;
constexpr u64 kExtendedBit = u64{kExtended} << 32;

// Each counter has one writer.
void add(std::atomic<u64>& counter, u64 amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

bool has_arrived(std::span<const u64> chunk, std::size_t first, std::size_t count) {
  return first + count <= chunk.size() &&
         std::ranges::none_of(chunk.subspan(first, count), [](u64 word) { return word == 0; });
}

// Where the whole events from `at` on end.
std::size_t end_of_events(std::span<const u64> chunk, std::size_t at) {
  for (; at + 4 <= chunk.size(); at += 4) {
    const u64* word = &chunk[at];
    if (((word[0] | word[1] | word[2] | word[3]) & kExtendedBit) != 0 ||
        (word[0] & word[1] & word[2] & word[3] & kEventBits) == 0) {
      break;
    }
  }
  while (at < chunk.size() && (chunk[at] & kEventBits) != 0) {
    if ((chunk[at] & kExtendedBit) != 0 && !has_arrived(chunk, at + 1, 1)) break;
    at += (chunk[at] & kExtendedBit) != 0 ? 2 : 1;
  }
  return at;
}

// The common segment: one word an event, all of one sort, and a short time on one counter. Returns
// how many events it took.
template <class NameOf>
std::size_t decode_plain(std::span<const u64> records, u32 sort, SegmentClock::Brief time_of,
                         const NameOf& name_of, Event* events) {
  constexpr u32 kFixed = kEventMask | kExtended | 12U << kKindShift;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const auto high = static_cast<u32>(records[i] >> 32);
    u32 name = 0;
    if ((high & kFixed) != sort || !name_of(high & kIdMask, name)) return i;
    events[i].time_ns = time_of(static_cast<u32>(records[i]));
    events[i].value = 0;
    events[i].name = name;
    events[i].kind = static_cast<EventKind>(high >> kKindShift & 3);
  }
  return records.size();
}

}  // namespace

LogReader::LogReader(Output& output, u32 source, Clocks clocks, const Texts& texts)
    : output_(output), source_(source), clocks_(clocks), names_(texts, output), channel_(output) {}

bool LogReader::read(LogPlace& log, std::span<const u64> chunk, bool is_urgent) {
  timer_now_ns_ = host_time_ns() + clocks_.timer_less_host_ns;
  if (events_.size() < chunk.size()) events_.resize(chunk.size());
  for (;;) {
    if (!log.in_segment) {
      if (log.word >= chunk.size() - kMarginBytes / sizeof(u64)) return true;
      if (kind_of(chunk[log.word]) == kNextTrack) {
        follow(log, chunk[log.word++]);
      } else {
        if (!has_arrived(chunk, log.word, kOpeningWords)) return false;
        open(log, &chunk[log.word]);
        log.word += kOpeningWords;
      }
    }
    const std::size_t end = end_of_events(chunk, log.word);
    const auto records = chunk.subspan(log.word, end - log.word);
    if (!has_arrived(chunk, end, 2)) {
      const bool has_waited = !log.held.empty();
      log.held.assign(records.begin(), records.end());
      if (is_urgent || has_waited) release_held(log);
      return false;
    }
    log.held.clear();
    const u32 framing = kind_of(chunk[end]);
    if (framing == kSetback) {
      note_setback(log, chunk[end], chunk[end + 1]);
    } else {
      const Anchor closing = anchor_from(chunk[end], chunk[end + 1]);
      const SegmentClock clock = clocks_.cycles.fit(log.start, closing);
      deliver(log, records, clock, framing == kLastClose);
      log.latest_ns = std::max(log.latest_ns, clock.end_ns());
      log.start = closing;
      log.in_segment = false;
    }
    log.word = end + 2;
  }
}

void LogReader::release_held(LogPlace& log) {
  if (log.held.empty()) return;
  deliver(log, log.held, clocks_.cycles.extrapolate(log.start, timer_now_ns_), false);
  log.word += log.held.size();
  log.held.clear();
}

// An anchor has only the timer's low bits. The rest are those of the nearest time to now.
Anchor LogReader::anchor_from(u64 record, u64 timer) const {
  constexpr int kMissing = 64 - kTimerBits;
  const auto ahead = static_cast<std::int64_t>((timer - timer_now_ns_) << kMissing) >> kMissing;
  return {timer_now_ns_ + ahead, cycles_of(record),
          static_cast<u32>(timer >> kTimerBits) & kSmMask};
}

void LogReader::open(LogPlace& log, const u64* words) {
  const u64 who = words[2] & ~kPresent;
  const u64 launch = words[3] & ~kPresent;
  const std::int64_t closed_ns = log.latest_ns;
  log.start = anchor_from(words[0], words[1]);
  log.run.sm = log.start.sm;
  log.run.flow = output_.flow_from(tag_of(words[0]) & kIdMask);
  log.list = static_cast<u32>(who >> kListShift);
  start_segment(log,
                clocks_.counts_replays ? launch >> 32 << 24 | static_cast<u32>(launch) : launch,
                who, static_cast<u32>(who >> kThreadShift));
  log.is_reopened = kind_of(words[0]) == kReopen;
  if (log.is_reopened) deliver_stall(log, log.start.ns - closed_ns, log.start.ns);
}

void LogReader::follow(LogPlace& log, u64 word) {
  start_segment(log, log.run.track.launch, cycles_of(word), tag_of(word));
  log.is_reopened = false;
}

// The block and the thread have other fields above them.
void LogReader::start_segment(LogPlace& log, u64 launch, u64 block, u32 thread) {
  const Track track{launch, block & ((u64{1} << kThreadShift) - 1), source_,
                    static_cast<std::uint16_t>(thread / 32 % 32),
                    static_cast<std::uint16_t>(thread % 32)};
  // A log's segments follow each other, which a coarse timer may blur.
  const bool goes_on = log.has_events && track == log.run.track;
  const std::int64_t latest_start = log.start.ns + clocks_.cycles.timer_step_ns();
  log.start.ns =
      std::max(log.start.ns, goes_on ? log.latest_ns : std::min(log.latest_ns, latest_start));
  log.has_events = goes_on;
  log.run.track = track;
  log.run.dropped = 0;
  log.in_segment = true;
  log.latest_ns = log.start.ns;
}

void LogReader::note_setback(LogPlace& log, u64 record, u64 setback) {
  log.run.dropped = (setback & ~kPresent) >> 32;
  const std::int64_t waited = std::int64_t{static_cast<u32>(setback)} << kTickShift;
  if (waited == 0) return;
  add(stalls_, 1);
  add(stall_ns_, waited);
  if (log.is_reopened) return;
  const SegmentClock clock = clocks_.cycles.extrapolate(log.start, timer_now_ns_);
  deliver_stall(log, waited, clock(cycles_of(record)));
}

void LogReader::deliver_stall(LogPlace& log, std::int64_t length_ns, std::int64_t end_ns) {
  if (length_ns <= 0) return;
  Run run = log.run;
  run.dropped = 0;
  run.stall_at_ns = end_ns - length_ns;
  run.stall_ns = length_ns;
  give(run);
}

std::size_t LogReader::decode(const LogPlace& log, std::span<const u64> records,
                              const SegmentClock& clock) {
  if (records.empty()) return 0;
  const u32 sort = tag_of(records[0]) & kEventMask;
  const auto listed_names = [&]() -> const std::vector<u32>& {
    return log.names != nullptr ? *log.names : names_.list(log.list);
  };
  std::span<const u32> list;
  if (sort == kListed) list = listed_names();

  std::size_t plain = 0;
  const auto take = [&](const auto& name_of) {
    plain = decode_plain(records, sort, *clock.brief(), name_of, events_.data());
  };
  if (!clock.brief() || log.latest_ns > log.start.ns) {
    // The general way sees to these.
  } else if (sort == kNumbered) {
    take([](u32 id, u32& name) { return (name = id | kNumericId) != 0; });
  } else if (sort == kNamed) {
    take([this](u32 id, u32& name) { return (name = names_.name(id)) < kNumericId; });
  } else {
    take([list](u32 id, u32& name) { return id < list.size() && (name = list[id]) < kNumericId; });
  }
  const auto name_of = [&](u32 tag) {
    if ((tag & kEventMask) == kNamed) return names_.name(tag & kIdMask);
    const std::vector<u32>& listed = listed_names();
    return (tag & kIdMask) < listed.size() ? listed[tag & kIdMask] : names_.lost();
  };
  const std::int64_t time = plain != 0 ? events_[plain - 1].time_ns : log.latest_ns;
  const std::size_t count =
      plain + decode_records(records.subspan(plain), time, clock, name_of, events_.data() + plain);
  for (Event& event : std::span(events_).subspan(plain, count - plain)) {
    if (event.kind != static_cast<EventKind>(kCycles)) continue;
    event.kind = EventKind::counter;
    event.value = std::llround(static_cast<double>(event.value) * clocks_.cycles.ns_per_cycle());
  }
  return count;
}

void LogReader::deliver(LogPlace& log, std::span<const u64> records, const SegmentClock& clock,
                        bool is_last) {
  if (records.empty() && log.run.dropped == 0 && !(is_last && log.has_events)) return;
  Run run = log.run;
  run.events = {events_.data(), decode(log, records, clock)};
  run.last = is_last;
  log.run.dropped = 0;
  log.has_events = !is_last;
  if (!run.events.empty()) log.latest_ns = run.events.back().time_ns;
  give(run);
}

// Reading must go on whatever the callback does, or kernels would wait.
void LogReader::give(const Run& run) {
  try {
    if (output_.on_run()) output_.on_run()(run);
    channel_.append(run);
    add(received_, run.events.size());
    add(tracked_drops_, run.dropped);
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
    add(refused_, run.events.size());
  }
}

void LogReader::flush() { channel_.flush(); }

SessionStats LogReader::stats() const {
  return {received_, tracked_drops_ + refused_, stalls_, stall_ns_};
}

}  // namespace accelscope::recording
