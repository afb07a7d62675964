#pragma once

#include "drivers/cuda_kernels.hpp"

namespace accelscope::recording {

/// Copies burst rings to the host, with one warp for each. Its context must be current.
class CudaSweeper {
 public:
  CudaSweeper();
  void run(cuda::Address staging, unsigned rings, cuda::Stream stream) const;

 private:
  cuda::Kernels kernel_;
};

}  // namespace accelscope::recording
