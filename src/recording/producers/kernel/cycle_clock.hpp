#pragma once

#include <algorithm>
#include <cstdint>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::recording {

/// Turns the cycle stamps of one packet into nanoseconds of the device's global timer.
class PacketClock {
 public:
  [[nodiscard]] std::int64_t start_ns() const { return start_ns_; }
  [[nodiscard]] std::int64_t end_ns() const { return start_ns_ + span_ns_; }

  /// False if the warp moved to another SM or the stamps wrapped. Else `forward` is enough.
  [[nodiscard]] bool one_counter() const { return one_counter_; }

  [[nodiscard]] std::int64_t forward(protocol::u64 record) const {
    return start_ns_ + scaled(record - start_cycles_);
  }

  /// Trusts whichever anchor is nearer, where they do not share a counter.
  [[nodiscard]] std::int64_t operator()(protocol::u64 record) const {
    const protocol::u64 since = (record - start_cycles_) & protocol::kCycleMask;
    const protocol::u64 until = (end_cycles_ - record) & protocol::kCycleMask;
    return one_counter_ || since <= until ? forward(record) : end_ns() - scaled(until);
  }

 private:
  friend class CycleClock;

  // Shifting the stamp to the top drops the tag, and the product's high word is the result.
  [[nodiscard]] std::int64_t scaled(protocol::u64 cycles) const {
    const auto product = static_cast<__uint128_t>(cycles << (64 - protocol::kTagShift)) * rate_;
    return static_cast<std::int64_t>(std::min<protocol::u64>(product >> 64, span_ns_));
  }

  std::int64_t start_ns_ = 0;
  std::int64_t span_ns_ = 0;
  protocol::u64 start_cycles_ = 0;
  protocol::u64 end_cycles_ = 0;
  protocol::u64 rate_ = 0;  // Nanoseconds for 2^40 cycles.
  bool one_counter_ = true;
};

/// Follows the SM clock's rate from packet to packet.
class CycleClock {
 public:
  /// `timer_step_ns` is how coarsely the global timer ticks.
  CycleClock(std::int64_t timer_step_ns, double ns_per_cycle)
      : timer_step_ns_(timer_step_ns), ns_per_cycle_(ns_per_cycle) {}

  [[nodiscard]] std::int64_t timer_step_ns() const { return timer_step_ns_; }

  /// No time of the packet is before `not_before_ns`.
  [[nodiscard]] PacketClock fit(const protocol::Header& header, std::int64_t not_before_ns);

 private:
  std::int64_t timer_step_ns_;
  double ns_per_cycle_;
};

}  // namespace accelscope::recording
