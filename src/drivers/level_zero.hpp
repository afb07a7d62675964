#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

// Level Zero core and Sysman, loaded at run time. tests/drivers checks it against ze_api.h and
// zes_api.h. Fields that we do not use are folded into arrays.
namespace accelscope::ze {

using Result = int;
using Handle = void*;

constexpr Result kSuccess = 0;
constexpr Result kDeviceLost = 0x70000001;
constexpr Result kRequiresReset = 0x70000006;
constexpr Result kInsufficientPermissions = 0x70010000;
constexpr Result kNotAvailable = 0x70010001;
constexpr Result kDependencyUnavailable = 0x70020000;
constexpr Result kUninitialized = 0x78000001;
constexpr Result kUnsupportedFeature = 0x78000003;
constexpr int kTypeGpu = 1;
constexpr std::uint32_t kIntegrated = 1;
constexpr std::uint32_t kSubdevice = 2;
constexpr int kLocatedOnDevice = 1;
constexpr int kAllEngines = 0;
constexpr int kHbm = 0;
constexpr int kGpuDomain = 0;
constexpr int kMemoryDomain = 1;
constexpr int kCorrectable = 0;
constexpr int kMemoryDegraded = 2;
constexpr int kMemoryCritical = 3;
constexpr int kPortHealthy = 1;
constexpr int kPortDegraded = 2;
constexpr int kPortFailed = 3;
constexpr std::uint32_t kResetToRepair = 2;
// The categories of errors from here to the last are the hardware's.
constexpr int kFirstHardwareErrors = 3;
constexpr int kErrorCategories = 7;
// Why the clock is held down.
constexpr std::uint32_t kPowerCaps = 0x3;
constexpr std::uint32_t kCurrentLimit = 0x4;
constexpr std::uint32_t kThermalLimit = 0x8;
constexpr std::uint32_t kSupplyAlert = 0x10;
constexpr std::uint32_t kRangeLimits = 0x60;

struct DeviceProperties {
  int stype = 0x3;
  void* pNext;
  int type;
  std::uint32_t vendorId, deviceId, flags, subdeviceId, coreClockRate;
  std::uint64_t maxMemAllocSize;
  std::uint32_t queueAndThreadCounts[5];
  std::uint32_t numSubslicesPerSlice, numSlices;
  std::uint64_t timerResolution;
  std::uint32_t timestampBits[2];
  unsigned char uuid[16];
  char name[256];
};
struct MemoryProperties {
  int stype = 0x7;
  void* pNext;
  std::uint32_t flags, maxClockRate, maxBusWidth;
  std::uint64_t totalSize;
  char name[256];
};
struct PciAddress {
  std::uint32_t domain, bus, device, function;
};
/// -1 stands for unknown.
struct PciSpeed {
  std::int32_t gen, width;
  std::int64_t maxBandwidth;
};
struct PciProperties {
  int stype = 0x10008;
  void* pNext;
  PciAddress address;
  PciSpeed maxSpeed;
};
struct SysmanProperties {
  int stype = 0x1;
  void* pNext;
  DeviceProperties core;
  std::uint32_t numSubdevices;
  char names[6][64];
};
struct SysmanPciProperties {
  int stype = 0x2;
  void* pNext;
  PciAddress address;
  PciSpeed maxSpeed;
  std::uint8_t haveBandwidthCounters, havePacketCounters, haveReplayCounters;
};
struct ModuleProperties {
  int stype = 0xb;
  void* pNext;
  int type;
  std::uint8_t onSubdevice;
  std::uint32_t subdeviceId;
  int location;
  std::uint64_t physicalSize;
  std::int32_t busWidth, numChannels;
};
struct ModuleState {
  int stype = 0x1e;
  const void* pNext;
  int health;
  std::uint64_t free, size;
};
struct ModuleBandwidth {
  std::uint64_t readCounter, writeCounter, maxBandwidth, timestamp;
};
struct ProcessState {
  int stype = 0x16;
  const void* pNext;
  std::uint32_t processId;
  std::uint64_t memSize, sharedSize;
  std::uint32_t engines;
};
struct EngineProperties {
  int stype = 0x5;
  void* pNext;
  int type;
  std::uint8_t onSubdevice;
  std::uint32_t subdeviceId;
};
struct PowerProperties {
  int stype = 0xd;
  void* pNext;
  std::uint8_t onSubdevice;
  std::uint32_t subdeviceId;
  std::uint8_t abilities[2];
  std::int32_t limits[3];
};
struct SustainedLimit {
  std::uint8_t enabled;
  std::int32_t power, interval;  ///< Milliwatts and milliseconds.
};
struct OtherLimit {
  std::int32_t values[2];
};
struct DeviceState {
  int stype = 0x15;
  const void* pNext;
  std::uint32_t reset;
  int repaired;
};
struct FrequencyProperties {
  int stype = 0x9;
  void* pNext;
  int type;
  std::uint8_t onSubdevice;
  std::uint32_t subdeviceId;
  std::uint8_t abilities[2];
  double min, max;
};
struct FrequencyState {
  int stype = 0x1b;
  const void* pNext;
  double voltageAndOtherClocks[4];
  double actual;
  std::uint32_t throttleReasons;
};
struct RasProperties {
  int stype = 0xf;
  void* pNext;
  int type;
  std::uint8_t onSubdevice;
  std::uint32_t subdeviceId;
};
struct RasState {
  int stype = 0x22;
  const void* pNext;
  std::uint64_t category[kErrorCategories];
};
struct PciState {
  int stype = 0x17;
  const void* pNext;
  std::uint32_t statusAndIssues[3];
  PciSpeed speed;
};
struct PciStats {
  std::uint64_t timestamp, replayCounter, packetCounter, rxCounter, txCounter;
  PciSpeed speed;
};
struct PortState {
  int stype = 0x19;
  const void* pNext;
  int status;
  std::uint32_t issuesAndRemotePort[5];
  std::int64_t speeds[4];
};
struct PortThroughput {
  std::uint64_t timestamp, rxCounter, txCounter;
};
/// Busy microseconds or microjoules, and the time in microseconds.
struct Counter {
  std::uint64_t value, timestamp;
};

// Each entry is an exported symbol and its parameters.
#define ACCELSCOPE_ZE_FUNCTIONS(X)                                          \
  X(zeInit, std::uint32_t)                                                  \
  X(zeDriverGet, std::uint32_t*, Handle*)                                   \
  X(zeDeviceGet, Handle, std::uint32_t*, Handle*)                           \
  X(zeDeviceGetSubDevices, Handle, std::uint32_t*, Handle*)                 \
  X(zeDeviceGetProperties, Handle, DeviceProperties*)                       \
  X(zeDeviceGetMemoryProperties, Handle, std::uint32_t*, MemoryProperties*) \
  X(zeDevicePciGetPropertiesExt, Handle, PciProperties*)                    \
  X(zesDeviceGetProperties, Handle, SysmanProperties*)                      \
  X(zesDevicePciGetProperties, Handle, SysmanPciProperties*)                \
  X(zesDeviceEnumMemoryModules, Handle, std::uint32_t*, Handle*)            \
  X(zesMemoryGetProperties, Handle, ModuleProperties*)                      \
  X(zesMemoryGetState, Handle, ModuleState*)                                \
  X(zesMemoryGetBandwidth, Handle, ModuleBandwidth*)                        \
  X(zesDeviceProcessesGetState, Handle, std::uint32_t*, ProcessState*)      \
  X(zesDeviceEnumTemperatureSensors, Handle, std::uint32_t*, Handle*)       \
  X(zesTemperatureGetState, Handle, double*)                                \
  X(zesDeviceEnumPowerDomains, Handle, std::uint32_t*, Handle*)             \
  X(zesPowerGetProperties, Handle, PowerProperties*)                        \
  X(zesPowerGetEnergyCounter, Handle, Counter*)                             \
  X(zesDeviceEnumEngineGroups, Handle, std::uint32_t*, Handle*)             \
  X(zesEngineGetProperties, Handle, EngineProperties*)                      \
  X(zesPowerGetLimits, Handle, SustainedLimit*, OtherLimit*, OtherLimit*)   \
  X(zesDeviceGetState, Handle, DeviceState*)                                \
  X(zesDeviceEnumFrequencyDomains, Handle, std::uint32_t*, Handle*)         \
  X(zesFrequencyGetProperties, Handle, FrequencyProperties*)                \
  X(zesFrequencyGetState, Handle, FrequencyState*)                          \
  X(zesDeviceEnumRasErrorSets, Handle, std::uint32_t*, Handle*)             \
  X(zesRasGetProperties, Handle, RasProperties*)                            \
  X(zesRasGetState, Handle, std::uint8_t, RasState*)                        \
  X(zesDevicePciGetState, Handle, PciState*)                                \
  X(zesDevicePciGetStats, Handle, PciStats*)                                \
  X(zesDeviceEnumFabricPorts, Handle, std::uint32_t*, Handle*)              \
  X(zesFabricPortGetState, Handle, PortState*)                              \
  X(zesFabricPortGetThroughput, Handle, PortThroughput*)                    \
  X(zesEngineGetActivity, Handle, Counter*)

struct Library {
  /// A symbol that the installed loader lacks returns kUnsupportedFeature when called.
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_ZE_FUNCTIONS(ACCELSCOPE_DECLARE)
  // Newer than Debian 12's loader.
  ACCELSCOPE_DECLARE(zesDriverGet, std::uint32_t*, Handle*)
  ACCELSCOPE_DECLARE(zesDeviceGet, Handle, std::uint32_t*, Handle*)
#undef ACCELSCOPE_DECLARE
  Result (*zesInit)(std::uint32_t) = nullptr;  ///< Null in an old loader.
};

/// Null, with the reason in `error`, when it cannot be loaded. A later call tries again.
[[nodiscard]] const Library* load(std::string& error);

}  // namespace accelscope::ze
