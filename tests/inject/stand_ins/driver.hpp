#pragma once

// What the stand-in driver shares with the stand-ins for CUPTI and NVML. All three are written
// against the real headers, and behave as an H100 with driver 580 and CUPTI 13.0 was seen to.

#include <cupti.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace stand_in {

/// A kernel, copy or fill, with the times at which the device will run it.
struct Work {
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  const char* name = nullptr;
  unsigned grid = 1;
  unsigned block = 1;
  unsigned shared_bytes = 0;
  std::uint64_t bytes = 0;
  CUpti_ActivityMemcpyKind direction = CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN;
  std::uint32_t stream = 0;
  std::uint32_t graph = 0;
  std::uint32_t correlation = 0;
  std::int64_t grid_id = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

struct Tool {
  void (*on_call)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void (*on_work)(const Work& work);
};

constexpr std::int64_t kDeviceBytes = std::int64_t{8} << 30;

/// The first launch of "long" takes 6 MiB for its code, and that of "deep" 1000 MiB of local
/// memory.
void load_kernel(std::string_view name);

inline std::uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace stand_in

extern "C" {
/// The driver has room for one.
extern std::atomic<const stand_in::Tool*> stand_in_tool;
/// This process's device memory.
extern std::atomic<std::int64_t> stand_in_bytes;
}
