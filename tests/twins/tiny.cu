// Small enough that its cubin can seed the fuzzer.
extern "C" __global__ void tiny(int* data) {
#pragma unroll 1
  while (atomicSub(data, 1) > 0) __syncthreads();
}
