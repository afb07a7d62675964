#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "drivers/cuda_kernels.hpp"

namespace accelscope::cuda {

/// Embedded kernels, loaded on a device whose context stays current while this lives.
class Program {
 public:
  /// Throws `unsupported` if the image is empty, as it is in a build without nvcc.
  Program(int ordinal, std::string_view image);

  [[nodiscard]] const PrimaryContext& context() const { return context_; }
  [[nodiscard]] unsigned sm_count() const { return context_.attribute(kMultiprocessorCount); }

  /// The arguments must have exactly the kernel's types.
  template <class... Args>
  void launch_on(Stream stream, const char* name, Extent grid, Extent block, Args... args) const {
    check(kernels_.launch(stream, name, grid, block, args...), name);
  }
  template <class... Args>
  void launch(const char* name, Extent grid, Extent block, Args... args) const {
    launch_on(nullptr, name, grid, block, args...);
  }

 private:
  PrimaryContext context_;
  ContextGuard guard_;
  Kernels kernels_;
};

/// Waits for all work in the current context.
void synchronize();

/// The device's time for what `enqueue` launches on the default stream.
[[nodiscard]] double time_seconds(const std::function<void()>& enqueue);

/// Zeroed device memory in the current context.
template <class T>
class Array {
 public:
  explicit Array(std::size_t size) : size_(size) {
    check(driver().cuMemAlloc_v2(&address_, size * sizeof(T)), "allocating device memory");
    driver().cuMemsetD8_v2(address_, 0, size * sizeof(T));
  }
  explicit Array(const std::vector<T>& values) : Array(values.size()) {
    check(driver().cuMemcpyHtoD_v2(address_, values.data(), size_ * sizeof(T)),
          "copying to the device");
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { driver().cuMemFree_v2(address_); }

  [[nodiscard]] Address address() const { return address_; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    check(driver().cuMemcpyDtoH_v2(values.data(), address_, size_ * sizeof(T)),
          "copying from the device");
    return values;
  }

 private:
  std::size_t size_;
  Address address_ = 0;
};

}  // namespace accelscope::cuda
