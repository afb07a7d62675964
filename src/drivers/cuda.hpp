#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

// The CUDA driver API, loaded at run time. tests/drivers checks it against cuda.h.
namespace accelscope::cuda {

using Result = int;
using Ordinal = int;
using Address = unsigned long long;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Pool = struct OpaquePool*;
struct Uuid {
  unsigned char bytes[16];
};

constexpr int kPointerBufferId = 7;
constexpr int kRelaxedCapture = 2;

struct PoolProperties {
  int allocation_type = 1;  // Pinned.
  int handle_types = 0;
  int location_type = 1;  // A device.
  Ordinal device = 0;
  std::uint64_t unused[9] = {};
};
constexpr int kPoolReleaseThreshold = 4;
constexpr int kPoolReservedBytes = 5;
constexpr int kGraphReservedBytes = 2;
constexpr int kStackSizeLimit = 0;
constexpr int kMemoryPoolsSupported = 115;

constexpr Result kSuccess = 0;
constexpr Result kOutOfMemory = 2;
constexpr Result kNotReady = 600;
constexpr int kClockRateKilohertz = 13;
constexpr int kMultiprocessorCount = 16;
constexpr int kMaxThreadsPerMultiprocessor = 39;
constexpr int kComputeCapabilityMajor = 75;
constexpr unsigned kStreamNonBlocking = 1;

// Each entry is an exported symbol and its parameters.
#define ACCELSCOPE_CUDA_FUNCTIONS(X)                                                      \
  X(cuInit, unsigned)                                                                     \
  X(cuDriverGetVersion, int*)                                                             \
  X(cuGetErrorString, Result, const char**)                                               \
  X(cuDeviceGetCount, int*)                                                               \
  X(cuDeviceGet, Ordinal*, int)                                                           \
  X(cuDeviceGetName, char*, int, Ordinal)                                                 \
  X(cuDeviceGetUuid_v2, Uuid*, Ordinal)                                                   \
  X(cuDeviceGetAttribute, int*, int, Ordinal)                                             \
  X(cuDevicePrimaryCtxRetain, Context*, Ordinal)                                          \
  X(cuDevicePrimaryCtxRelease_v2, Ordinal)                                                \
  X(cuDevicePrimaryCtxGetState, Ordinal, unsigned*, int*)                                 \
  X(cuCtxPushCurrent_v2, Context)                                                         \
  X(cuCtxPopCurrent_v2, Context*)                                                         \
  X(cuCtxGetDevice, Ordinal*)                                                             \
  X(cuCtxSynchronize, void)                                                               \
  X(cuMemGetInfo_v2, std::size_t*, std::size_t*)                                          \
  X(cuMemAlloc_v2, Address*, std::size_t)                                                 \
  X(cuMemFree_v2, Address)                                                                \
  X(cuPointerGetAttribute, void*, int, Address)                                           \
  X(cuCtxSetCurrent, Context)                                                             \
  X(cuMemPoolCreate, Pool*, const PoolProperties*)                                        \
  X(cuMemPoolDestroy, Pool)                                                               \
  X(cuMemPoolSetAttribute, Pool, int, void*)                                              \
  X(cuMemPoolGetAttribute, Pool, int, void*)                                              \
  X(cuDeviceGetMemPool, Pool*, Ordinal)                                                   \
  X(cuDeviceGetGraphMemAttribute, Ordinal, int, void*)                                    \
  X(cuMemGetAddressRange_v2, Address*, std::size_t*, Address)                             \
  X(cuCtxGetLimit, std::size_t*, int)                                                     \
  X(cuStreamIsCapturing, Stream, int*)                                                    \
  X(cuMemPoolTrimTo, Pool, std::size_t)                                                   \
  X(cuMemAllocFromPoolAsync, Address*, std::size_t, Pool, Stream)                         \
  X(cuMemFreeAsync, Address, Stream)                                                      \
  X(cuMemHostAlloc, void**, std::size_t, unsigned)                                        \
  X(cuMemFreeHost, void*)                                                                 \
  X(cuMemHostRegister_v2, void*, std::size_t, unsigned)                                   \
  X(cuMemHostUnregister, void*)                                                           \
  X(cuMemsetD8_v2, Address, unsigned char, std::size_t)                                   \
  X(cuMemcpyHtoD_v2, Address, const void*, std::size_t)                                   \
  X(cuMemcpyDtoH_v2, void*, Address, std::size_t)                                         \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, std::size_t, Stream)                      \
  X(cuMemcpyDtoHAsync_v2, void*, Address, std::size_t, Stream)                            \
  X(cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Stream)                          \
  X(cuMemsetD8Async, Address, unsigned char, std::size_t, Stream)                         \
  X(cuThreadExchangeStreamCaptureMode, int*)                                              \
  X(cuStreamCreate, Stream*, unsigned)                                                    \
  X(cuStreamSynchronize, Stream)                                                          \
  X(cuStreamDestroy_v2, Stream)                                                           \
  X(cuEventCreate, Event*, unsigned)                                                      \
  X(cuEventRecord, Event, Stream)                                                         \
  X(cuEventSynchronize, Event)                                                            \
  X(cuEventElapsedTime, float*, Event, Event)                                             \
  X(cuEventDestroy_v2, Event)                                                             \
  X(cuModuleLoadData, Module*, const void*)                                               \
  X(cuModuleUnload, Module)                                                               \
  X(cuModuleGetFunction, Function*, Module, const char*)                                  \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, Stream, void**, void**)

/// A symbol that the installed driver lacks returns "not found" when called.
struct Driver {
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_CUDA_FUNCTIONS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
};

/// Why CUDA cannot be used, or empty if it can. The first call runs cuInit, which takes about
/// 200 ms and creates no context.
[[nodiscard]] const std::string& unavailable_reason();

/// Throws `unsupported` with that reason.
[[nodiscard]] const Driver& driver();

/// Throws `driver` naming the action and the driver's own message.
void check(Result result, std::string_view action);

/// Holds a device's primary context, which the CUDA runtime and PyTorch share.
class PrimaryContext {
 public:
  explicit PrimaryContext(int ordinal);
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext();

  [[nodiscard]] Context get() const noexcept { return context_; }
  [[nodiscard]] Ordinal device() const noexcept { return device_; }
  [[nodiscard]] int attribute(int which) const;

 private:
  Ordinal device_ = 0;
  Context context_ = nullptr;
};

/// Makes a context current, and leaves the caller's as it was.
class ContextGuard {
 public:
  explicit ContextGuard(const PrimaryContext& context);
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;
  ~ContextGuard();
};

}  // namespace accelscope::cuda
