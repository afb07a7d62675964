#include "recording/producers/kernel/run_sink.hpp"

#include <thread>

#include "recording/producers/kernel/records.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr std::uint32_t kUnlearnt = 0xFFFF'FFFF;

}  // namespace

RunSink::RunSink(Output& output, std::uint32_t source, CycleClock clock, NameLookup names)
    : output_(output),
      source_(source),
      clock_(clock),
      lookup_(std::move(names)),
      channel_(output),
      names_(kTooManyNames + 1, kUnlearnt),
      events_(std::size_t{2} * kSizeMask) {}

// Another warp may still be sending the text, or may have been stopped half-way by a fault.
std::uint32_t RunSink::learn_name(u32 slot) {
  std::optional<std::string> text;
  if (slot == kTooManyNames) text = "(more than 4096 names)";
  for (int tries = 0; !text && tries < 10'000; ++tries) {
    text = lookup_(slot);
    if (!text) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return names_[slot] = output_.intern(text.value_or("(lost name " + std::to_string(slot) + ")"));
}

// A ring's packets follow each other, which a coarse timer may blur. But a warp that took the ring
// only to send may have begun long before the last owner ended.
PacketClock RunSink::fit_clock(const Packet& packet, const Track& track) {
  if (packet.ring >= ring_times_.size()) ring_times_.resize(packet.ring + 1);
  RingTime& last = ring_times_[packet.ring];
  const std::int64_t latest_start =
      static_cast<std::int64_t>(packet.header.start.nanoseconds) + clock_.timer_step_ns();
  const PacketClock clock = clock_.fit(
      packet.header, track == last.track ? last.end_ns : std::min(last.end_ns, latest_start));
  last = {track, std::max(last.end_ns, clock.end_ns())};
  return clock;
}

// The common packet: one word an event, one counter, known names. False if it is not one.
bool RunSink::decode_plain(const Packet& packet, const PacketClock clock) {
  if (!clock.one_counter() || !packet.is_plain()) return false;
  const std::uint32_t* const names = names_.data();
  Event* event = events_.data();
  std::int64_t time = 0;
  for (const u64 record : packet.records) {
    const u32 tag = tag_of(record);
    std::uint32_t name = (tag & kIdMask) | kNumericId;
    if ((tag & kNamed) != 0) {
      name = names[std::min(tag & kIdMask, kTooManyNames)];
      if (name == kUnlearnt) return false;
    }
    time = std::max(time, clock.forward(record));
    *event++ = {time, 0, name, static_cast<EventKind>(tag >> kKindShift & 3)};
  }
  return true;
}

std::size_t RunSink::decode(const Packet& packet, const PacketClock& clock) {
  const auto name_of = [&](u32 id) {
    const u32 slot = std::min(id, kTooManyNames);
    return names_[slot] != kUnlearnt ? names_[slot] : learn_name(slot);
  };
  return decode_records(packet.records, clock, name_of, events_.data());
}

std::size_t RunSink::consume(const Packet& packet) {
  if (!output_.keeps_events() && !output_.on_run()) return packet.count_events();
  Run run;
  run.track = {packet.header.launch, packet.header.block, source_,
               static_cast<std::uint16_t>(packet.warp()),
               static_cast<std::uint16_t>(packet.lane())};
  const PacketClock clock = fit_clock(packet, run.track);
  run.events = {events_.data(),
                decode_plain(packet, clock) ? packet.records.size() : decode(packet, clock)};
  run.sm = tag_of(packet.header.start.cycles);
  run.flow = output_.flow_from(packet.flow());
  run.dropped = packet.header.dropped;
  run.stall_ns = packet.stall_ns();
  run.stall_at_ns = run.stall_ns != 0 ? clock.end_ns() : 0;
  run.last = packet.last();
  if (output_.on_run()) output_.on_run()(run);
  channel_.append(run);
  return run.events.size();
}

void RunSink::flush() { channel_.flush(); }

}  // namespace accelscope::recording
