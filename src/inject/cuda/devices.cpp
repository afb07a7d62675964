#include "inject/cuda/devices.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "drivers/bind.hpp"

namespace accelscope::inject {
namespace {

constexpr const char* kDriver = "libcuda.so.1";
constexpr cuda::Result kNotFound = 500;

std::string uuid_text(const cuda::Uuid& uuid) {
  std::string text;
  for (int i = 0; i < 16; ++i) {
    text += fmt::format("{}{:02x}", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid.bytes[i]);
  }
  return text;
}

}  // namespace

LoadedDriver::LoadedDriver() {
  if (dlopen(kDriver, RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
  const DynamicLibrary library(kDriver);
#define ACCELSCOPE_BIND(name, ...) bind_or<kNotFound>(library, #name, name);
  ACCELSCOPE_CUDA_FUNCTIONS(ACCELSCOPE_BIND)
#undef ACCELSCOPE_BIND
}

bool LoadedDriver::has_started() const {
  int count = 0;
  return cuDeviceGetCount != nullptr && cuDeviceGetCount(&count) == cuda::kSuccess;
}

int LoadedDriver::major_version() const {
  int version = 0;
  if (cuDriverGetVersion != nullptr) cuDriverGetVersion(&version);
  return version / 1000;
}

CudaDevices::Device CudaDevices::look_up(int ordinal) const {
  Device device{.id = fmt::format("cuda:{}", ordinal)};
  cuda::Uuid uuid{};
  std::string ignored;
  const nvml::Library* nvml = nvml::load(ignored);
  if (nvml != nullptr && driver_.cuDeviceGetUuid_v2(&uuid, ordinal) == cuda::kSuccess &&
      nvml->nvmlInit_v2() == nvml::kSuccess) {
    for (const char* kind : {"MIG-", "GPU-"}) {
      const std::string name = kind + uuid_text(uuid);
      nvml::Handle handle = nullptr;
      if (nvml->nvmlDeviceGetHandleByUUID(name.c_str(), &handle) != nvml::kSuccess) continue;
      device.nvml = nvml;
      device.handle = handle;
      unsigned index = 0;
      if (kind[0] == 'G' && nvml->nvmlDeviceGetIndex(handle, &index) == nvml::kSuccess) {
        device.id = fmt::format("nvidia:{}", index);
      }
    }
  }
  std::array<char, 256> name{};
  driver_.cuDeviceGetName(name.data(), name.size() - 1, ordinal);
  device.title = name[0] != '\0' ? fmt::format("{} {}", device.id, name.data()) : device.id;
  return device;
}

const CudaDevices::Device& CudaDevices::at(int ordinal) {
  std::unique_lock lock(mutex_);
  if (const auto known = devices_.find(ordinal); known != devices_.end()) return known->second;
  lock.unlock();
  Device device = look_up(ordinal);
  lock.lock();
  return devices_.try_emplace(ordinal, std::move(device)).first->second;
}

}  // namespace accelscope::inject
