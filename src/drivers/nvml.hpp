#pragma once

#include <string>
#include <type_traits>

// NVML, loaded at run time. tests/drivers checks it against nvml.h.
namespace accelscope::nvml {

using Result = int;
using Handle = struct OpaqueDevice*;

constexpr Result kSuccess = 0;
constexpr Result kUninitialized = 1;
constexpr Result kNotSupported = 3;
constexpr Result kNoPermission = 4;
constexpr Result kNotFound = 6;
constexpr Result kInsufficientSize = 7;
constexpr Result kDriverNotLoaded = 9;
constexpr Result kTimeout = 10;
constexpr Result kFunctionNotFound = 13;
constexpr Result kGpuIsLost = 15;
constexpr Result kResetRequired = 16;
constexpr Result kOperatingSystem = 17;
constexpr Result kLibraryMismatch = 18;
constexpr Result kArgumentVersionMismatch = 25;
constexpr Result kGpuNotFound = 28;

constexpr int kClockMemory = 2;
constexpr int kTemperatureGpu = 0;
constexpr int kP2pNvlink = 2;
constexpr int kP2pOk = 0;
constexpr unsigned kMigEnabled = 1;
constexpr unsigned kTextSize = 96;
constexpr unsigned long long kNotAvailable = ~0ULL;

struct Memory {
  unsigned long long total, free, used;
};
struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24;
  unsigned long long total, reserved, free, used;
};
struct PciInfo {
  char busIdLegacy[16];
  unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
  char busId[32];
};
struct ProcessInfoV1 {
  unsigned pid;
  unsigned long long usedGpuMemory;
};
struct ProcessInfo {
  unsigned pid;
  unsigned long long usedGpuMemory;
  unsigned gpuInstanceId, computeInstanceId;
};
struct Utilization {
  unsigned gpu, memory;
};
struct Attributes {
  unsigned multiprocessorCount;
  unsigned engineAndSliceCounts[7];
  unsigned long long memorySizeMB;
};

// Each entry is an exported symbol and its parameters.
#define ACCELSCOPE_NVML_FUNCTIONS(X)                                             \
  X(nvmlInit_v2, void)                                                           \
  X(nvmlSystemGetDriverVersion, char*, unsigned)                                 \
  X(nvmlDeviceGetCount_v2, unsigned*)                                            \
  X(nvmlDeviceGetHandleByIndex_v2, unsigned, Handle*)                            \
  X(nvmlDeviceGetHandleByUUID, const char*, Handle*)                             \
  X(nvmlDeviceGetName, Handle, char*, unsigned)                                  \
  X(nvmlDeviceGetUUID, Handle, char*, unsigned)                                  \
  X(nvmlDeviceGetPciInfo_v3, Handle, PciInfo*)                                   \
  X(nvmlDeviceGetMemoryInfo, Handle, Memory*)                                    \
  X(nvmlDeviceGetMemoryInfo_v2, Handle, MemoryV2*)                               \
  X(nvmlDeviceGetMaxClockInfo, Handle, int, unsigned*)                           \
  X(nvmlDeviceGetMemoryBusWidth, Handle, unsigned*)                              \
  X(nvmlDeviceGetCudaComputeCapability, Handle, int*, int*)                      \
  X(nvmlDeviceGetUtilizationRates, Handle, Utilization*)                         \
  X(nvmlDeviceGetTemperature, Handle, int, unsigned*)                            \
  X(nvmlDeviceGetPowerUsage, Handle, unsigned*)                                  \
  X(nvmlDeviceGetP2PStatus, Handle, Handle, int, int*)                           \
  X(nvmlDeviceGetComputeRunningProcesses, Handle, unsigned*, ProcessInfoV1*)     \
  X(nvmlDeviceGetComputeRunningProcesses_v3, Handle, unsigned*, ProcessInfo*)    \
  X(nvmlDeviceGetGraphicsRunningProcesses, Handle, unsigned*, ProcessInfoV1*)    \
  X(nvmlDeviceGetGraphicsRunningProcesses_v3, Handle, unsigned*, ProcessInfo*)   \
  X(nvmlDeviceGetMPSComputeRunningProcesses_v3, Handle, unsigned*, ProcessInfo*) \
  X(nvmlDeviceGetMigMode, Handle, unsigned*, unsigned*)                          \
  X(nvmlDeviceGetMaxMigDeviceCount, Handle, unsigned*)                           \
  X(nvmlDeviceGetMigDeviceHandleByIndex, Handle, unsigned, Handle*)              \
  X(nvmlDeviceGetGpuInstanceId, Handle, unsigned*)                               \
  X(nvmlDeviceGetAttributes_v2, Handle, Attributes*)

struct Library {
  /// A symbol that the installed driver lacks returns kFunctionNotFound when called.
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_NVML_FUNCTIONS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
  const char* (*nvmlErrorString)(Result) = nullptr;
};

/// Null, with the loader's reason in `error`, when it cannot be loaded. A later call tries again.
[[nodiscard]] const Library* load(std::string& error);

}  // namespace accelscope::nvml
