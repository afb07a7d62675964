#pragma once

#include "accelscope/recorder.hpp"

namespace accelscope::test {

/// Neighbours differ, so a time that lands on the wrong event shows.
ACCELSCOPE_INLINE unsigned long long spin_ns(unsigned long long turn) {
  return 5000 + turn % 7 * 5000;
}

ACCELSCOPE_INLINE void record_spins(Timeline timeline, unsigned turns) {
  Recorder recorder(timeline);
  recorder.loop(turns, scoped<"spin">([](unsigned turn) {
                  const unsigned long long start = warp::nanoseconds();
                  while (warp::nanoseconds() - start < spin_ns(turn)) {
                  }
                }));
}

}  // namespace accelscope::test
