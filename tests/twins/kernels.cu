// Kernels that know nothing of accelscope. A comment at the end of a line names its site.

#include <cuda/barrier>

__device__ int table[32];
__constant__ float scale;

extern "C" __global__ void nested(float* data, int rows, int columns) {
  __shared__ float row[128];
#pragma unroll 1
  for (int y = 0; y < rows; ++y) {  // loop
    row[threadIdx.x] = data[y * columns + threadIdx.x];
    __syncthreads();  // wait
    float sum = 0;
    for (int x = 0; x < columns; ++x) sum += row[x];  // loop
    __syncthreads();                                  // wait
    data[y * columns + threadIdx.x] = sum;
  }
}

extern "C" __global__ void flat(float* data) { data[threadIdx.x] += 1; }

extern "C" __global__ void with_variables(float* data) {
  data[threadIdx.x] = scale * static_cast<float>(atomicAdd(table + 3, 1));
}

__device__ __noinline__ void give_up() { asm volatile("exit;"); }

extern "C" __global__ void leaves_in_a_call(float* data) {
  if (data[0] < 0) give_up();
  data[1] = 1;
}

extern "C" __global__ void spins(float* data, int steps) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(Barrier) char room[sizeof(Barrier)];
  auto& barrier = *reinterpret_cast<Barrier*>(room);
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();  // wait
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {  // loop
    data[threadIdx.x] += data[threadIdx.x ^ 1];
    barrier.arrive_and_wait();  // wait
  }
}
