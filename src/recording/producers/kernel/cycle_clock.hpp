#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::recording {

/// One moment on the device's global timer and on an SM's cycle counter.
struct Anchor {
  std::int64_t ns = 0;
  protocol::u64 cycles = 0;
  protocol::u32 sm = 0;
};

/// Turns the cycle stamps of one segment into nanoseconds of the global timer.
class SegmentClock {
 public:
  /// The same from a stamp's low half, in less time.
  struct Brief {
    static constexpr int kShift = 26;
    std::int64_t start_ns;
    protocol::u32 start_cycles;
    protocol::u32 rate;

    [[nodiscard]] std::int64_t operator()(protocol::u32 cycles) const {
      return start_ns +
             static_cast<std::int64_t>(protocol::u64{cycles - start_cycles} * rate >> kShift);
    }
  };

  [[nodiscard]] std::int64_t end_ns() const { return start_ns_ + span_ns_; }

  /// Trusts whichever anchor is nearer, where they do not share a counter.
  [[nodiscard]] std::int64_t operator()(protocol::u64 cycles) const {
    const protocol::u64 since = (cycles - start_cycles_) & protocol::kCycleMask;
    const protocol::u64 until = (end_cycles_ - cycles) & protocol::kCycleMask;
    return one_counter_ || since <= until ? start_ns_ + scaled(since) : end_ns() - scaled(until);
  }

  /// For a segment of some milliseconds at most, on one counter.
  [[nodiscard]] std::optional<Brief> brief() const {
    if (!one_counter_ || span_ns_ > 8'000'000) return std::nullopt;
    return Brief{start_ns_, static_cast<protocol::u32>(start_cycles_),
                 static_cast<protocol::u32>(rate_ >> (40 - Brief::kShift))};
  }

 private:
  friend class CycleClock;

  [[nodiscard]] std::int64_t scaled(protocol::u64 cycles) const {
    const auto product = static_cast<__uint128_t>(cycles) * rate_;
    return static_cast<std::int64_t>(std::min<protocol::u64>(product >> 40, span_ns_));
  }

  std::int64_t start_ns_ = 0;
  std::int64_t span_ns_ = 0;
  protocol::u64 start_cycles_ = 0;
  protocol::u64 end_cycles_ = 0;
  protocol::u64 rate_ = 0;   // Nanoseconds for 2^40 cycles.
  bool one_counter_ = true;  // False if the warp moved to another SM, or the stamps wrapped.
};

/// Follows the SM clock's rate from segment to segment.
class CycleClock {
 public:
  /// `timer_step_ns` is how coarsely the global timer ticks.
  CycleClock(std::int64_t timer_step_ns, double ns_per_cycle)
      : timer_step_ns_(timer_step_ns), ns_per_cycle_(ns_per_cycle) {}

  [[nodiscard]] std::int64_t timer_step_ns() const { return timer_step_ns_; }
  [[nodiscard]] double ns_per_cycle() const { return ns_per_cycle_; }

  [[nodiscard]] SegmentClock fit(const Anchor& start, const Anchor& end);
  /// For a segment that has not closed, at the last rate. `now_ns` bounds a wrong guess.
  [[nodiscard]] SegmentClock extrapolate(const Anchor& start, std::int64_t now_ns) const;

 private:
  std::int64_t timer_step_ns_;
  double ns_per_cycle_;
};

}  // namespace accelscope::recording
