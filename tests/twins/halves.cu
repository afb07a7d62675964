// Inline assembly, which is the same whether or not the assembler may fuse it.

#include <cuda_fp16.h>

extern "C" __global__ void halves(__half* data, [[maybe_unused]] float* wide) {
  data[0] = __hadd(__hmul(data[1], data[2]), data[3]);
#ifdef WITH_FLOATS
  wide[0] += wide[1];
#endif
}
