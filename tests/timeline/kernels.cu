#include "every_kind.hpp"
#include "spins.hpp"
#include "workloads/numbered_events.hpp"

using accelscope::Recorder;
using accelscope::Timeline;
using u64 = unsigned long long;
#define KERNEL extern "C" __global__ void

KERNEL every_kind(Timeline timeline, unsigned wide_id) {
  accelscope::test::record_every_kind(timeline, wide_id);
}

KERNEL looped(Timeline timeline, unsigned turns, unsigned* sum) {
  atomicAdd(sum, accelscope::test::record_loop(timeline, turns));
}

KERNEL spins(Timeline timeline, unsigned turns) { accelscope::test::record_spins(timeline, turns); }

// The steps divide the warp.
KERNEL divided_loop(Timeline timeline, unsigned turns, unsigned* sink) {
  Recorder recorder(timeline);
  recorder.loop(turns, accelscope::scoped<"step">([&](unsigned turn) {
                  for (unsigned i = 0; i < (turn + threadIdx.x) % 5; ++i) {
                    atomicAdd(sink, 1);
                    __nanosleep(20);
                  }
                }));
}

KERNEL numbered(Timeline timeline, unsigned count) {
  accelscope::workloads::record_numbered(timeline, count);
}

extern "C" __global__ void __launch_bounds__(1024, 2)
    numbered_at_barriers(Timeline timeline, unsigned count) {
  Recorder recorder(timeline);
  for (unsigned i = 0; i < count; ++i) {
    recorder.instant(i);
    __syncthreads();
  }
}

// Lanes from `first` to `last` stay, and the others leave in the middle of a scope.
KERNEL early_exit(Timeline timeline, unsigned first, unsigned last, unsigned count) {
  Recorder recorder(timeline);
  auto scope = recorder.scope<"all">();
  if (threadIdx.x % 32 < first || threadIdx.x % 32 > last) return;
  for (unsigned i = 0; i < count; ++i) {
    recorder.instant<"stayed">();
    __syncthreads();
  }
}

KERNEL branches(Timeline timeline, unsigned count, unsigned* sink) {
  Recorder recorder(timeline);
  for (unsigned i = 0; i < count; ++i) {
    auto scope = recorder.scope<"turn">();
    if (threadIdx.x % 2 == 0) {
      auto even = recorder.scope<"even">();
      atomicAdd(sink, 1);
    } else {
      auto odd = recorder.scope<"odd">();
      __nanosleep(20);
    }
    __syncwarp();
  }
}

KERNEL one_lane_at_a_time(Timeline timeline) {
  Recorder recorder(timeline);
  for (unsigned lane = 0; lane < 32; ++lane) {
    if (threadIdx.x % 32 == lane) recorder.instant<"mine">();
    __syncwarp();
  }
}

KERNEL elected(Timeline timeline, unsigned lane, unsigned count) {
  if (threadIdx.x % 32 == lane) accelscope::workloads::record_numbered(timeline, count);
}

KERNEL group_in_a_branch(Timeline timeline) {
  Recorder recorder(timeline);
  accelscope::Group group = recorder.reserve<2>();
  group.instant<"all">();
  if (threadIdx.x == 5) group.instant<"one">();
}

KERNEL spin(Timeline timeline, u64 nanoseconds) {
  Recorder recorder(timeline);
  auto scope = recorder.scope<"spin">();
  const u64 start = accelscope::warp::nanoseconds();
  while (accelscope::warp::nanoseconds() - start < nanoseconds) {
  }
}

KERNEL trap_after(Timeline timeline, unsigned count, u64 delay_ns) {
  Recorder recorder(timeline);
  for (unsigned i = 0; i < count; ++i) recorder.instant<"before the trap">();
  const u64 start = accelscope::warp::nanoseconds();
  while (accelscope::warp::nanoseconds() - start < delay_ns) {
  }
  __trap();
}
