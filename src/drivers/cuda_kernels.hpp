#pragma once

#include <array>

#include "drivers/cuda.hpp"

namespace accelscope::cuda {

struct Extent {
  Extent(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  unsigned x, y, z;
};

/// Kernels loaded from PTX or a binary image. Their context must be current whenever they are
/// loaded, launched or destroyed.
class Kernels {
 public:
  explicit Kernels(const void* image) {
    check(driver().cuModuleLoadData(&module_, image), "loading the CUDA kernels");
  }
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  ~Kernels() { driver().cuModuleUnload(module_); }

  /// The arguments must have exactly the kernel's types.
  template <class... Args>
  [[nodiscard]] Result launch(Stream stream, const char* name, Extent grid, Extent block,
                              Args... args) const {
    Function function = nullptr;
    const Result found = driver().cuModuleGetFunction(&function, module_, name);
    if (found != kSuccess) return found;
    std::array<void*, sizeof...(Args)> pointers{&args...};
    return driver().cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0,
                                   stream, pointers.data(), nullptr);
  }

 private:
  Module module_ = nullptr;
};

}  // namespace accelscope::cuda
