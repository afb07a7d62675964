#include "accelscope/recorder.hpp"
#include "workloads/matmul_shape.hpp"
#include "workloads/numbered_events.hpp"

using namespace accelscope::workloads;

extern "C" __global__ void numbered(accelscope::Timeline timeline, unsigned long long total) {
  const unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  record_numbered(timeline, share_of(total, warp, gridDim.x * blockDim.x / 32));
}

// c = a b for square matrices. Each thread of a 16 by 16 block computes 8 by 8 outputs.
extern "C" __global__ void __launch_bounds__(256, 2)
    matmul(const float* a, const float* b, float* c, unsigned n, accelscope::Timeline timeline) {
  constexpr unsigned kEach = kTile / 16;
  __shared__ float a_tile[kTile][kDepth + 1];
  __shared__ float b_tile[kDepth][kTile];
  const unsigned thread = threadIdx.y * 16 + threadIdx.x;
  const unsigned top = blockIdx.y * kTile;
  const unsigned left = blockIdx.x * kTile;
  float sums[kEach][kEach] = {};

  accelscope::Recorder recorder(timeline);
  auto whole_tile = recorder.scope<"tile">();
  for (unsigned step = 0; step < n / kDepth; ++step) {
    {
      auto scope = recorder.scope<"load">();
      for (unsigned i = thread; i < kTile * kDepth; i += 256) {
        a_tile[i / kDepth][i % kDepth] = a[(top + i / kDepth) * n + step * kDepth + i % kDepth];
        b_tile[i / kTile][i % kTile] = b[(step * kDepth + i / kTile) * n + left + i % kTile];
      }
      __syncthreads();
    }
    {
      auto scope = recorder.scope<"multiply">();
#pragma unroll 4
      for (unsigned k = 0; k < kDepth; ++k) {
        for (unsigned y = 0; y < kEach; ++y) {
          for (unsigned x = 0; x < kEach; ++x) {
            sums[y][x] += a_tile[y * 16 + threadIdx.y][k] * b_tile[k][x * 16 + threadIdx.x];
          }
        }
      }
    }
    auto scope = recorder.scope<"barrier">();
    __syncthreads();
  }

  auto scope = recorder.scope<"store">();
  for (unsigned y = 0; y < kEach; ++y) {
    for (unsigned x = 0; x < kEach; ++x) {
      c[(top + y * 16 + threadIdx.y) * n + left + x * 16 + threadIdx.x] = sums[y][x];
    }
  }
}
