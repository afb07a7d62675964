#include "recording/cuda_device.hpp"

#include <array>

#include "accelscope/system.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "drivers/cuda.hpp"
#include "system/machine_json.hpp"

namespace accelscope::recording {
namespace {

int ordinal_of(const std::string& selector) {
  const Device chosen = device(selector);
  if (const auto ordinal = System::current().ordinal(chosen, "cuda")) return *ordinal;
  fail(ErrorCode::unsupported,
       "{}: CUDA does not see this device; choose a CUDA device, or \"host\" for CPU threads",
       chosen.id());
}

}  // namespace

int current_cuda_ordinal() {
  int ordinal = 0;
  const bool known = cuda::unavailable_reason().empty() &&
                     cuda::driver().cuCtxGetDevice(&ordinal) == cuda::kSuccess;
  return known ? ordinal : 0;
}

CudaDevice find_cuda_device(const std::string& selector) {
  CudaDevice found;
  found.ordinal = selector.empty() ? current_cuda_ordinal() : ordinal_of(selector);

  std::array<char, 256> name{};
  cuda::check(cuda::driver().cuDeviceGetName(name.data(), name.size() - 1, found.ordinal),
              "naming the GPU");
  std::string id = fmt::format("cuda:{}", found.ordinal);
  try {
    const DeviceInfo info = device(id).info({.sensors = false, .processes = false});
    id = info.id;
    found.json = device_json(info);
  } catch (const Error& error) {
    log::debug("the trace will not describe {}: {}", id, error.what());
  }
  found.name = fmt::format("{} {}", id, name.data());
  return found;
}

}  // namespace accelscope::recording
