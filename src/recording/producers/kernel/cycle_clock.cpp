#include "recording/producers/kernel/cycle_clock.hpp"

#include <cmath>

namespace accelscope::recording {
namespace {

// No accelerator runs outside 20 MHz to 20 GHz.
constexpr double kSlowest = 50;
constexpr double kFastest = 0.05;
constexpr std::int64_t kStepsForARate = 500;

protocol::u64 rate_for(double ns_per_cycle) {
  return static_cast<protocol::u64>(ns_per_cycle * static_cast<double>(protocol::kCycleMask + 1));
}

}  // namespace

SegmentClock CycleClock::extrapolate(const Anchor& start, std::int64_t now_ns) const {
  SegmentClock clock;
  clock.start_ns_ = start.ns;
  clock.start_cycles_ = start.cycles;
  // Long enough that no low half of a stamp is trusted alone.
  clock.span_ns_ = std::max<std::int64_t>(now_ns - start.ns, 1'000'000'000);
  clock.rate_ = rate_for(ns_per_cycle_);
  return clock;
}

SegmentClock CycleClock::fit(const Anchor& start, const Anchor& end) {
  SegmentClock clock;
  clock.start_cycles_ = start.cycles;
  clock.end_cycles_ = end.cycles;
  clock.start_ns_ = start.ns;
  clock.span_ns_ = std::max<std::int64_t>(end.ns - start.ns, 0);
  double ns_per_cycle = ns_per_cycle_;

  const auto cycles = static_cast<double>((end.cycles - start.cycles) & protocol::kCycleMask);
  const auto span = static_cast<double>(clock.span_ns_);
  const bool may_have_wrapped =
      span > ns_per_cycle_ * static_cast<double>(protocol::kCycleMask) / 2;
  const bool fits = std::abs(cycles * ns_per_cycle_ - span) <= static_cast<double>(timer_step_ns_);
  const bool plausible = span >= cycles * kFastest && span <= cycles * kSlowest;
  clock.one_counter_ = start.sm == end.sm && !may_have_wrapped && (fits || plausible);
  if (clock.one_counter_ && fits) {
    // The known rate fits as well as the timer can tell, and is finer.
    clock.span_ns_ = static_cast<std::int64_t>(cycles * ns_per_cycle_);
  } else if (clock.one_counter_) {
    ns_per_cycle = span / cycles;
    if (clock.span_ns_ >= kStepsForARate * timer_step_ns_) ns_per_cycle_ = ns_per_cycle;
  }
  clock.rate_ = rate_for(ns_per_cycle);
  return clock;
}

}  // namespace accelscope::recording
