#pragma once

#include "accelscope/recorder.hpp"

namespace accelscope::workloads {

constexpr unsigned kNumberMask = 0xFFFF;

/// Records instants numbered 0, 1, 2 and so on, on a GPU warp or a CPU thread.
ACCELSCOPE_INLINE void record_numbered(Timeline timeline, unsigned long long count) {
  Recorder recorder(timeline);
  for (unsigned long long i = 0; i < count; ++i) recorder.instant(i & kNumberMask);
}

/// One warp's share of `total` events.
ACCELSCOPE_INLINE unsigned long long share_of(unsigned long long total, unsigned warp,
                                              unsigned warps) {
  return total / warps + (warp < total % warps ? 1 : 0);
}

}  // namespace accelscope::workloads
