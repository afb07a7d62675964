#pragma once

#include <string>

namespace accelscope::recording {

struct CudaDevice {
  int ordinal = 0;
  std::string name;
  std::string json;  ///< Empty where only CUDA, and not NVML, knows the device.
};

/// The calling thread's CUDA device, or else the first.
[[nodiscard]] int current_cuda_ordinal();

/// An empty selector is the current device.
[[nodiscard]] CudaDevice find_cuda_device(const std::string& selector);

}  // namespace accelscope::recording
