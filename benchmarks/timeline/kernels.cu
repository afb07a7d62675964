#include <cstdio>

#include "accelscope/recorder.hpp"

namespace {
using accelscope::Recorder;
using accelscope::Timeline;
using u64 = unsigned long long;

enum class Way { bare, shared_ring, tuned_ring, scopes };

__device__ __forceinline__ void work(float& x) {
#pragma unroll
  for (int i = 0; i < 256; ++i) asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(0.999F));
}

// The peer: a ring in shared memory that overwrites its oldest events. Written plainly, it compiles
// to branches. `Tuned` hides its address from the optimiser, which leaves one predicated store:
// about the least that any event can cost.
template <bool Tuned>
class SharedRing {
 public:
  __device__ SharedRing() {
    __shared__ u64 rings[32 * 64];
    ring_ = rings + threadIdx.x / 32 * 64;
    if (Tuned) {
      auto address = static_cast<unsigned>(__cvta_generic_to_shared(ring_));
      asm volatile("mov.u32 %0, %0;" : "+r"(address));
      ring_ = static_cast<u64*>(__cvta_shared_to_generic(address));
    }
  }
  __device__ void mark(unsigned id) {
    unsigned now;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now)::"memory");
    if (threadIdx.x % 32 == 0) static_cast<volatile u64*>(ring_)[count_ & 63] = u64{now} << 32 | id;
    ++count_;
  }

 private:
  u64* ring_;
  unsigned count_ = 0;
};

// One turn of the loop: `Events` events, each followed by the work.
template <int Events, class Sink>
__device__ __forceinline__ void turn(Sink& sink, float& x) {
#pragma unroll
  for (int i = 0; i < Events / 2; ++i) {
    {
      auto scope = i == 0 ? sink.template scope<"first">() : sink.template scope<"later">();
      work(x);
    }
    work(x);
  }
}

template <Way way, int Events>
__device__ __forceinline__ void run(Timeline timeline, int turns, float& x) {
  if constexpr (way <= Way::tuned_ring) {
    SharedRing<way == Way::tuned_ring> ring;
#pragma unroll 1
    for (int i = 0; i < turns * Events; i += Events) {
#pragma unroll
      for (int k = 0; k < Events; ++k) {
        if (way != Way::bare) ring.mark(i + k);
        work(x);
      }
    }
  } else {
    Recorder recorder(timeline);
#pragma unroll 1
    for (int i = 0; i < turns; ++i) turn<Events>(recorder, x);
  }
}

// The time covers opening and closing the track.
template <Way way, int Events>
__device__ __forceinline__ void timed(Timeline timeline, int turns, u64* block_cycles) {
  float x = static_cast<float>(threadIdx.x);
  const u64 start = clock64();
  run<way, Events>(timeline, turns, x);
  const u64 cycles = clock64() - start;
  if (block_cycles != nullptr && threadIdx.x % 32 == 0)
    atomicMax(block_cycles + blockIdx.x, cycles);
  if (x == 1234.5F) *block_cycles = 0;
}

}  // namespace

#define KERNEL(way, events, suffix, ...)                                        \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__)                     \
      way##_##events##suffix(Timeline timeline, int turns, u64* block_cycles) { \
    timed<Way::way, events>(timeline, turns, block_cycles);                     \
  }
#define KERNELS(way)    \
  KERNEL(way, 2, , 256) \
  KERNEL(way, 4, , 256) \
  KERNEL(way, 4, _full, 1024, 2)
KERNELS(bare)
KERNELS(shared_ring)
KERNELS(tuned_ring)
KERNELS(scopes)

// Scopes around spins on the global timer. `spun` gets how long each really took.
extern "C" __global__ void spin(Timeline timeline, u64 nanoseconds, int repeats, u64* spun) {
  Recorder recorder(timeline);
  for (int i = 0; i < repeats; ++i) {
    u64 elapsed = 0;
    {
      auto scope = recorder.scope<"spin">();
      const u64 start = accelscope::warp::nanoseconds();
      while (elapsed < nanoseconds) elapsed = accelscope::warp::nanoseconds() - start;
    }
    spun[i] = elapsed;
  }
}

extern "C" __global__ void busy(Timeline timeline, int turns) {
  float x = static_cast<float>(threadIdx.x);
  Recorder recorder(timeline);
#pragma unroll 1
  for (int i = 0; i < turns; ++i) turn<4>(recorder, x);
  if (x == 1234.5F) __trap();
}

extern "C" __global__ void record_values(Timeline timeline, int count) {
  Recorder recorder(timeline);
  for (int i = 0; i < count; ++i) ACCELSCOPE_VALUE(recorder, i);
}

extern "C" __global__ void print_values(int count) {
  for (int i = 0; i < count; ++i) {
    if (threadIdx.x % 32 == 0) printf("i=%d\n", i);
  }
}
