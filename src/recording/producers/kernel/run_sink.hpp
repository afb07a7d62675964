#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "recording/output.hpp"
#include "recording/producers/kernel/cycle_clock.hpp"
#include "recording/producers/kernel/packet.hpp"

namespace accelscope::recording {

/// Decodes packets into runs, and gives them to the file and the callback.
class RunSink final : public PacketSink {
 public:
  /// Gives the text in a name slot, or nothing if it has not arrived.
  using NameLookup = std::function<std::optional<std::string>(protocol::u32 slot)>;

  RunSink(Output& output, std::uint32_t source, CycleClock clock, NameLookup names);

  std::size_t consume(const Packet& packet) override;
  void flush() override;

 private:
  struct RingTime {
    Track track;  ///< Of the ring's last packet.
    std::int64_t end_ns = 0;
  };

  PacketClock fit_clock(const Packet& packet, const Track& track);
  bool decode_plain(const Packet& packet, PacketClock clock);
  std::size_t decode(const Packet& packet, const PacketClock& clock);
  std::uint32_t learn_name(protocol::u32 slot);

  Output& output_;
  std::uint32_t source_;
  CycleClock clock_;
  NameLookup lookup_;
  Output::Channel channel_;
  std::vector<std::uint32_t> names_;
  std::vector<RingTime> ring_times_;
  std::vector<Event> events_;
};

}  // namespace accelscope::recording
