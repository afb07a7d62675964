// An ordinary CUDA program, which knows nothing of accelscope:
//   nvcc plain_cuda.cu && accelscope record -- ./a.out

#include <cstdio>
#include <vector>

constexpr int kCount = 1 << 22;
constexpr int kBlock = 256;
constexpr int kSteps = 50;

__global__ void blur(const float* in, float* out) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  out[i] = (in[(i + kCount - 1) % kCount] + in[i] + in[(i + 1) % kCount]) / 3;
}

__global__ void damp(const float* in, float* out) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  out[i] = in[i] * 0.99F;
}

int main() {
  std::vector<float> values(kCount);
  values[0] = 1000;
  constexpr size_t kBytes = kCount * sizeof(float);
  float* first = nullptr;
  float* second = nullptr;
  cudaMalloc(&first, kBytes);
  cudaMalloc(&second, kBytes);
  cudaMemcpy(first, values.data(), kBytes, cudaMemcpyHostToDevice);
  for (int step = 0; step < kSteps; ++step) {
    blur<<<kCount / kBlock, kBlock>>>(first, second);
    damp<<<kCount / kBlock, kBlock>>>(second, first);
  }
  cudaMemcpy(values.data(), first, kBytes, cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("After %d steps the spike is %.2f high.\n", kSteps, values[0]);
}
