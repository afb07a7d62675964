#pragma once

#include <array>
#include <chrono>

#include "recording/producers/kernel/packet.hpp"
#include "recording/producers/kernel/ring_pool.hpp"

namespace accelscope::recording {

using PacketBuffer = std::array<u64, protocol::kStagingBytes / sizeof(u64)>;

/// The consumer of one ring.
class RingReader {
 public:
  using Clock = std::chrono::steady_clock;

  RingReader(const RingPool& pool, u32 ring);

  /// Whether the producer says that it has sent more. Only a hint: it may lead or lag the data.
  [[nodiscard]] bool announced() const { return announced_words() != 0; }

  /// Copies out the next packet if all of it has arrived.
  bool take(PacketBuffer& buffer, Packet& packet);

  /// Hands the room of the packets taken back to the producer.
  void release() { __atomic_store_n(shared_tail_, tail_, __ATOMIC_RELEASE); }

  /// A tool that replays kernels rewinds a ring, which leaves the two ends out of step. If data
  /// has long been announced but never came, this jumps over it and returns true.
  bool skip_if_stuck(Clock::time_point now);

 private:
  [[nodiscard]] u32 announced_words() const {
    const u32 ahead =
        (__atomic_load_n(head_hint_, __ATOMIC_RELAXED) - tail_) & protocol::kCursorMask;
    return ahead <= protocol::kCursorMask / 2 ? ahead : 0;
  }

  const u64* slots_;
  const u32* head_hint_;
  u32* shared_tail_;
  u32 ring_;
  u32 ring_words_;
  bool lent_;
  u32 tail_ = 0;
  u32 prefetched_ = 0;  // Words past the tail.
  u32 stuck_tail_ = 0;
  Clock::time_point stuck_since_;
};

}  // namespace accelscope::recording
