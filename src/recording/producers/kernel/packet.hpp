#pragma once

#include <cstdint>
#include <span>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::recording {

/// A packet as it came from a ring, without its lap bits.
struct Packet {
  protocol::Header header{};
  std::span<const protocol::u64> records;
  protocol::u32 ring = 0;

  [[nodiscard]] protocol::u32 warp() const { return header.identity % 32; }
  [[nodiscard]] protocol::u32 lane() const {
    return (header.identity >> protocol::kLaneShift) % 32;
  }
  [[nodiscard]] protocol::u32 flow() const {
    return header.identity >> protocol::kIdentityFlowShift;
  }
  [[nodiscard]] bool last() const { return (header.extent & protocol::kLastPacket) != 0; }
  /// Whether each word is one event.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] std::size_t count_events() const;
  [[nodiscard]] std::int64_t stall_ns() const {
    return std::int64_t{header.stall} << protocol::kTickShift;
  }
};

[[nodiscard]] inline protocol::u32 tag_of(protocol::u64 record) {
  return static_cast<protocol::u32>(record >> protocol::kTagShift);
}

/// Where one drain thread puts its packets. It must make no device call.
class PacketSink {
 public:
  virtual ~PacketSink() = default;
  /// Returns the number of events in the packet.
  virtual std::size_t consume(const Packet& packet) = 0;
  virtual void flush() {}
};

}  // namespace accelscope::recording
