// A program that knows nothing of accelscope, and launches its kernels in each way that CUDA has.
// It prints what they work out. With an argument it hangs instead, until it reads a line.

#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {
constexpr int kBlocks = 8, kThreads = 64, kCount = kBlocks * kThreads, kSteps = 10;
constexpr int kSharedBytes = 100'000;  // More than a kernel gets without asking.

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

__device__ unsigned long long now() {
  unsigned long long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__device__ void spin(unsigned long long nanoseconds) {
  const unsigned long long end = now() + nanoseconds;
  while (now() < end) continue;
}

struct Cluster {
  static __device__ void sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }
};

// Each thread takes what another block's wrote, so a result tells whether `group` kept in step.
template <class Group>
__device__ void exchange(unsigned* data, Group group) {
  const unsigned mine = blockIdx.x * kThreads + threadIdx.x;
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    const unsigned theirs = __ldcg(data + (mine ^ kThreads));
    group.sync();
    data[mine] += 3 * theirs + step;
    group.sync();
  }
}
}  // namespace

extern "C" {

__global__ void cooperative(unsigned* data) { exchange(data, cooperative_groups::this_grid()); }
__global__ void in_clusters(unsigned* data) { exchange(data, Cluster()); }

__global__ void dependent(unsigned* data) {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  data[blockIdx.x * kThreads + threadIdx.x] *= 5;
}

__global__ void in_a_graph(unsigned* data) { data[blockIdx.x * kThreads + threadIdx.x] += 7; }

__global__ void much_shared_memory(unsigned* data) {
  extern __shared__ unsigned words[];
  unsigned* last = words + kSharedBytes / 4 - kThreads;
  last[threadIdx.x] = data[blockIdx.x * kThreads + threadIdx.x];
  __syncthreads();
  data[blockIdx.x * kThreads + threadIdx.x] += last[threadIdx.x ^ 33];
}

// Two warps take turns. The producer waits for a quarter of its time, and the other for the rest.
__global__ void planted(unsigned* data) {
  __shared__ unsigned copy[32];
  if (threadIdx.x < 32) {
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(copy + threadIdx.x));
#pragma unroll 1
    for (int step = 0; step < kSteps; ++step) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(data) : "memory");
      spin(300'000);
      asm volatile("cp.async.wait_all; bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");  // The producer waits.
    }
  } else {
#pragma unroll 1
    for (int step = 0; step < kSteps; ++step) {
      asm volatile("bar.sync 1, 64;" ::: "memory");  // The worker waits.
      data[threadIdx.x] += copy[threadIdx.x - 32];
      spin(100'000);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void hangs(const volatile int* is_released) {
  while (threadIdx.x < 32 && *is_released == 0) continue;  // One hangs.
  __syncthreads();                                         // The other hangs.
}

}  // extern "C"

namespace {

void launch_with(void (*kernel)(unsigned*), unsigned* data, cudaLaunchAttribute attribute) {
  const cudaLaunchConfig_t config{{kBlocks}, {kThreads}, 0, nullptr, &attribute, 1};
  check(cudaLaunchKernelEx(&config, kernel, data));
}

void launch_all(unsigned* data) {
  void* arguments[] = {static_cast<void*>(&data)};
  const cudaKernelNodeParams parameters{
      reinterpret_cast<void*>(in_a_graph), {kBlocks}, {kThreads}, 0, arguments, nullptr};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaFuncSetAttribute(much_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kSharedBytes));
  cudaLaunchAttribute clusters{cudaLaunchAttributeClusterDimension};
  clusters.val.clusterDim = {2, 1, 1};
  cudaLaunchAttribute overlaps{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlaps.val.programmaticStreamSerializationAllowed = 1;

  for (int round = 0; round < 5; ++round) {
    check(cudaLaunchCooperativeKernel(cooperative, kBlocks, kThreads, arguments));
    launch_with(in_clusters, data, clusters);
    launch_with(dependent, data, overlaps);
    launch_with(dependent, data, overlaps);
    check(cudaGraphLaunch(executable, nullptr));
    much_shared_memory<<<kBlocks, kThreads, kSharedBytes>>>(data);
    planted<<<1, kThreads>>>(data);
  }
}

void hang() {
  int* is_released = nullptr;
  check(cudaMallocHost(&is_released, sizeof(int)));
  *is_released = 0;
  hangs<<<1, kThreads>>>(is_released);
  std::puts("launched");
  std::fflush(stdout);
  std::getchar();
  *static_cast<volatile int*>(is_released) = 1;
  check(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    hang();
    return 0;
  }
  std::vector<unsigned> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 1);
  unsigned* data = nullptr;
  check(cudaMalloc(&data, kCount * sizeof(unsigned)));
  check(cudaMemcpy(data, numbers.data(), kCount * sizeof(unsigned), cudaMemcpyDefault));
  launch_all(data);
  check(cudaGetLastError());
  check(cudaMemcpy(numbers.data(), data, kCount * sizeof(unsigned), cudaMemcpyDefault));
  for (const unsigned number : numbers) std::printf("%u\n", number);
}
