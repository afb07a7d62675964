#include "recording/producers/kernel/cycle_clock.hpp"

#include <gtest/gtest.h>

namespace accelscope::recording {
namespace {
using protocol::u64;

Anchor anchor(u64 nanoseconds, u64 cycles, unsigned sm = 0) {
  return {static_cast<std::int64_t>(nanoseconds), cycles & protocol::kCycleMask, sm};
}

TEST(CycleClock, CrossesWrapsOfTheLowWordAndOfTheStamp) {
  CycleClock clock(32, 0.5);
  const u64 start = protocol::kCycleMask - 1000;
  const SegmentClock at =
      clock.fit(anchor(100, start), anchor(100 + 6'000'000'000, start + 12'000'000'000));
  EXPECT_EQ(at(start + 10'000'000'000), 100 + 5'000'000'000);
}

TEST(CycleClock, FollowsAChangeOfRate) {
  CycleClock clock(32, 0.5);
  EXPECT_EQ(clock.fit(anchor(0, 0), anchor(1'000'000, 1'000'000))(400'000), 400'000);
  // Too short for the timer to tell the rate, so the one just learnt holds.
  EXPECT_EQ(clock.fit(anchor(2'000'000, 0), anchor(2'000'096, 120))(110), 2'000'110);
}

TEST(CycleClock, TheBriefWayAgreesAcrossAWrapOfTheLowWord) {
  CycleClock clock(32, 0.5);
  const u64 start = (u64{7} << 32) - 1000;
  const SegmentClock at = clock.fit(anchor(100, start), anchor(1'200'100, start + 2'000'000));
  for (const u64 cycles : {start, start + 999, start + 1'999'999})
    EXPECT_NEAR(at.brief().value()(static_cast<unsigned>(cycles)), at(cycles), 1);
  EXPECT_FALSE(clock.fit(anchor(0, 0), anchor(3'000'000'000, 5'000'000'000)).brief());
}

TEST(CycleClock, UsesTheNearerAnchorAfterAMoveToAnotherSm) {
  CycleClock clock(32, 0.5);
  const SegmentClock at = clock.fit(anchor(1000, 900'000'000, 3), anchor(5'001'000, 70'000, 9));
  EXPECT_EQ(at(900'000'200), 1100);
  EXPECT_EQ(at(69'800), 5'000'900);
}

TEST(CycleClock, AScopeLongerThanTheStampStaysRight) {
  CycleClock clock(32, 0.5);
  const u64 hour = 3'600'000'000'000;
  const SegmentClock at = clock.fit(anchor(0, 0), anchor(hour, 2 * hour));
  EXPECT_EQ(at(2 * hour - 100) - at(100), hour - 100);
}

}  // namespace
}  // namespace accelscope::recording
