#include "recording/producers/kernel/cycle_clock.hpp"

#include <cmath>

namespace accelscope::recording {
namespace {

// No accelerator runs outside 20 MHz to 20 GHz.
constexpr double kSlowest = 50;
constexpr double kFastest = 0.05;
constexpr std::int64_t kStepsForARate = 500;

}  // namespace

PacketClock CycleClock::fit(const protocol::Header& header, std::int64_t not_before_ns) {
  PacketClock clock;
  clock.start_cycles_ = header.start.cycles;
  clock.end_cycles_ = header.end.cycles;
  clock.start_ns_ = std::max(static_cast<std::int64_t>(header.start.nanoseconds), not_before_ns);
  clock.span_ns_ = std::max<std::int64_t>(
      static_cast<std::int64_t>(header.end.nanoseconds) - clock.start_ns_, 0);
  double ns_per_cycle = ns_per_cycle_;

  const auto cycles =
      static_cast<double>((header.end.cycles - header.start.cycles) & protocol::kCycleMask);
  const auto span = static_cast<double>(clock.span_ns_);
  const bool same_sm =
      header.start.cycles >> protocol::kTagShift == header.end.cycles >> protocol::kTagShift;
  const bool may_have_wrapped =
      span > ns_per_cycle_ * static_cast<double>(protocol::kCycleMask) / 2;
  const bool fits = std::abs(cycles * ns_per_cycle_ - span) <= static_cast<double>(timer_step_ns_);
  const bool plausible = span >= cycles * kFastest && span <= cycles * kSlowest;
  clock.one_counter_ = same_sm && !may_have_wrapped && (fits || plausible);
  if (clock.one_counter_ && fits) {
    // The known rate fits as well as the timer can tell, and is finer.
    clock.span_ns_ = static_cast<std::int64_t>(cycles * ns_per_cycle_);
  } else if (clock.one_counter_) {
    ns_per_cycle = span / cycles;
    if (clock.span_ns_ >= kStepsForARate * timer_step_ns_) ns_per_cycle_ = ns_per_cycle;
  }
  clock.rate_ =
      static_cast<protocol::u64>(ns_per_cycle * static_cast<double>(protocol::kCycleMask + 1));
  return clock;
}

}  // namespace accelscope::recording
