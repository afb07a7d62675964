#pragma once

#include <map>
#include <mutex>
#include <string>

#include "drivers/cuda.hpp"
#include "drivers/nvml.hpp"

namespace accelscope::inject {

/// The driver that the program has loaded. Unlike `cuda::driver()`, this never starts it.
struct LoadedDriver : cuda::Driver {
  LoadedDriver();

  /// False until the program has called cuInit.
  [[nodiscard]] bool has_started() const;
  [[nodiscard]] int major_version() const;
};

/// What a process's CUDA devices are called elsewhere. It opens no context. Thread-safe.
class CudaDevices {
 public:
  struct Device {
    std::string id;  ///< "nvidia:3", or "cuda:0" where NVML does not know it.
    std::string title;
    const nvml::Library* nvml = nullptr;  ///< Null in that case too.
    nvml::Handle handle = nullptr;
  };

  explicit CudaDevices(const LoadedDriver& driver) : driver_(driver) {}

  [[nodiscard]] const Device& at(int ordinal);

 private:
  [[nodiscard]] Device look_up(int ordinal) const;

  const LoadedDriver& driver_;
  std::mutex mutex_;
  std::map<int, Device> devices_;
};

}  // namespace accelscope::inject
