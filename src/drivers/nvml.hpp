#pragma once

#include <string>
#include <type_traits>

// NVML, loaded at run time. tests/drivers checks it against nvml.h.
namespace accelscope::nvml {

using Result = int;
using Handle = struct OpaqueDevice*;
using EventSet = struct OpaqueEventSet*;

constexpr Result kSuccess = 0;
constexpr Result kUninitialized = 1;
constexpr Result kInvalidArgument = 2;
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

constexpr int kClockSm = 1;
constexpr int kClockMemory = 2;
constexpr int kComputeShared = 0;
constexpr int kComputeProhibited = 2;
constexpr int kCorrected = 0;
constexpr int kUncorrected = 1;
constexpr int kSinceLoad = 0;
constexpr int kLifetime = 1;
constexpr int kPcieSent = 0;
constexpr int kPcieReceived = 1;
constexpr unsigned kMaxLinks = 36;
constexpr unsigned kAllLinks = ~0U;
constexpr unsigned long long kXidEvent = 0x8;
constexpr int kTemperatureGpu = 0;
constexpr int kP2pNvlink = 2;
constexpr int kP2pOk = 0;
constexpr unsigned kMigEnabled = 1;
constexpr unsigned kTextSize = 96;
constexpr unsigned long long kNotAvailable = ~0ULL;

// Why the clocks are held down.
constexpr unsigned long long kIdle = 0x1;
constexpr unsigned long long kApplicationClocks = 0x2;
constexpr unsigned long long kSoftwarePowerCap = 0x4;
constexpr unsigned long long kHardwareSlowdown = 0x8;
constexpr unsigned long long kSyncBoost = 0x10;
constexpr unsigned long long kSoftwareThermal = 0x20;
constexpr unsigned long long kHardwareThermal = 0x40;
constexpr unsigned long long kPowerBrake = 0x80;
constexpr unsigned long long kDisplayClock = 0x100;

// Each entry is our name for a field, its name after NVML_FI_DEV_, and its id.
#define ACCELSCOPE_NVML_FIELDS(X)                               \
  X(kRetiredSingleBit, RETIRED_SBE, 29)                         \
  X(kRetiredDoubleBit, RETIRED_DBE, 30)                         \
  X(kRetirementPending, RETIRED_PENDING, 31)                    \
  X(kAllLinksCrcErrors, NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL, 38)  \
  X(kAllLinksReplays, NVLINK_REPLAY_ERROR_COUNT_TOTAL, 52)      \
  X(kAllLinksRecoveries, NVLINK_RECOVERY_ERROR_COUNT_TOTAL, 59) \
  X(kMemoryTemperature, MEMORY_TEMP, 82)                        \
  X(kEnergy, TOTAL_ENERGY_CONSUMPTION, 83)                      \
  X(kLinkCount, NVLINK_LINK_COUNT, 91)                          \
  X(kLinkSentKiB, NVLINK_THROUGHPUT_DATA_TX, 138)               \
  X(kLinkReceivedKiB, NVLINK_THROUGHPUT_DATA_RX, 139)           \
  X(kLinkReplays, NVLINK_ERROR_DL_REPLAY, 161)                  \
  X(kLinkRecoveries, NVLINK_ERROR_DL_RECOVERY, 162)             \
  X(kLinkCrcErrors, NVLINK_ERROR_DL_CRC, 163)                   \
  X(kPcieCorrectedErrors, PCIE_COUNT_CORRECTABLE_ERRORS, 173)   \
  X(kPcieFatalErrors, PCIE_COUNT_FATAL_ERROR, 180)              \
  X(kLink5ReceiveErrors, NVLINK_COUNT_RCV_ERRORS, 208)          \
  X(kLink5Recoveries, NVLINK_COUNT_LINK_RECOVERY_EVENTS, 215)   \
  X(kRecoveryAction, GET_GPU_RECOVERY_ACTION, 230)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define ACCELSCOPE_DECLARE(name, theirs, id) constexpr unsigned name = (id);
ACCELSCOPE_NVML_FIELDS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE

enum ValueType { kDouble, kUnsigned, kLong, kLongLong, kSignedLongLong, kSigned, kShort };

struct FieldValue {
  unsigned fieldId, scopeId;
  long long timestamp, latencyUsec;
  int valueType;
  Result nvmlReturn;
  unsigned long long value;  ///< A union, of which `valueType` tells the member.
};
struct EventData {
  Handle device;
  unsigned long long eventType, eventData;
  unsigned gpuInstanceId, computeInstanceId;
};
struct ProcessSample {
  unsigned pid;
  unsigned long long timeStamp;
  unsigned smUtil, memUtil, encUtil, decUtil;
};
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
#define ACCELSCOPE_NVML_FUNCTIONS(X)                                                        \
  X(nvmlInit_v2, void)                                                                      \
  X(nvmlSystemGetDriverVersion, char*, unsigned)                                            \
  X(nvmlDeviceGetCount_v2, unsigned*)                                                       \
  X(nvmlDeviceGetHandleByIndex_v2, unsigned, Handle*)                                       \
  X(nvmlDeviceGetHandleByUUID, const char*, Handle*)                                        \
  X(nvmlDeviceGetIndex, Handle, unsigned*)                                                  \
  X(nvmlDeviceGetName, Handle, char*, unsigned)                                             \
  X(nvmlDeviceGetUUID, Handle, char*, unsigned)                                             \
  X(nvmlDeviceGetPciInfo_v3, Handle, PciInfo*)                                              \
  X(nvmlDeviceGetMemoryInfo, Handle, Memory*)                                               \
  X(nvmlDeviceGetMemoryInfo_v2, Handle, MemoryV2*)                                          \
  X(nvmlDeviceGetMaxClockInfo, Handle, int, unsigned*)                                      \
  X(nvmlDeviceGetMemoryBusWidth, Handle, unsigned*)                                         \
  X(nvmlDeviceGetCudaComputeCapability, Handle, int*, int*)                                 \
  X(nvmlDeviceGetUtilizationRates, Handle, Utilization*)                                    \
  X(nvmlDeviceGetTemperature, Handle, int, unsigned*)                                       \
  X(nvmlDeviceGetPowerUsage, Handle, unsigned*)                                             \
  X(nvmlDeviceGetP2PStatus, Handle, Handle, int, int*)                                      \
  X(nvmlDeviceGetComputeRunningProcesses, Handle, unsigned*, ProcessInfoV1*)                \
  X(nvmlDeviceGetComputeRunningProcesses_v3, Handle, unsigned*, ProcessInfo*)               \
  X(nvmlDeviceGetGraphicsRunningProcesses, Handle, unsigned*, ProcessInfoV1*)               \
  X(nvmlDeviceGetGraphicsRunningProcesses_v3, Handle, unsigned*, ProcessInfo*)              \
  X(nvmlDeviceGetMPSComputeRunningProcesses_v3, Handle, unsigned*, ProcessInfo*)            \
  X(nvmlDeviceGetMigMode, Handle, unsigned*, unsigned*)                                     \
  X(nvmlDeviceGetMaxMigDeviceCount, Handle, unsigned*)                                      \
  X(nvmlDeviceGetMigDeviceHandleByIndex, Handle, unsigned, Handle*)                         \
  X(nvmlDeviceGetGpuInstanceId, Handle, unsigned*)                                          \
  X(nvmlDeviceGetComputeInstanceId, Handle, unsigned*)                                      \
  X(nvmlDeviceGetComputeMode, Handle, int*)                                                 \
  X(nvmlDeviceGetProcessUtilization, Handle, ProcessSample*, unsigned*, unsigned long long) \
  X(nvmlDeviceGetClockInfo, Handle, int, unsigned*)                                         \
  X(nvmlDeviceGetCurrentClocksEventReasons, Handle, unsigned long long*)                    \
  X(nvmlDeviceGetCurrentClocksThrottleReasons, Handle, unsigned long long*)                 \
  X(nvmlDeviceGetEnforcedPowerLimit, Handle, unsigned*)                                     \
  X(nvmlDeviceGetEncoderUtilization, Handle, unsigned*, unsigned*)                          \
  X(nvmlDeviceGetDecoderUtilization, Handle, unsigned*, unsigned*)                          \
  X(nvmlDeviceGetTotalEccErrors, Handle, int, int, unsigned long long*)                     \
  X(nvmlDeviceGetRemappedRows, Handle, unsigned*, unsigned*, unsigned*, unsigned*)          \
  X(nvmlDeviceGetCurrPcieLinkGeneration, Handle, unsigned*)                                 \
  X(nvmlDeviceGetMaxPcieLinkGeneration, Handle, unsigned*)                                  \
  X(nvmlDeviceGetCurrPcieLinkWidth, Handle, unsigned*)                                      \
  X(nvmlDeviceGetMaxPcieLinkWidth, Handle, unsigned*)                                       \
  X(nvmlDeviceGetPcieThroughput, Handle, int, unsigned*)                                    \
  X(nvmlDeviceGetPcieReplayCounter, Handle, unsigned*)                                      \
  X(nvmlDeviceGetNvLinkState, Handle, unsigned, int*)                                       \
  X(nvmlDeviceGetFieldValues, Handle, int, FieldValue*)                                     \
  X(nvmlEventSetCreate, EventSet*)                                                          \
  X(nvmlDeviceRegisterEvents, Handle, unsigned long long, EventSet)                         \
  X(nvmlEventSetWait_v2, EventSet, EventData*, unsigned)                                    \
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
