// NVML. A GPU's scope is nvml.N and a MIG instance's is nvml.N.M. The defaults are an idle H200's.
#include "drivers/nvml.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <iterator>
#include <utility>

#include "script.hpp"

using namespace accelscope::nvml;
using accelscope::fake::Script;

namespace {

// As the real library does, it forgets its users in a forked child. Handles end with their session.
std::atomic<int> users = 0;
std::atomic<std::uintptr_t> session = 0;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { users = 0; });

Handle handle_of(unsigned gpu, int instance) {
  return reinterpret_cast<Handle>(session << 16 | gpu << 8 | (instance + 1));
}
std::uintptr_t code_of(Handle handle) { return reinterpret_cast<std::uintptr_t>(handle); }
unsigned gpu_of(Handle handle) { return code_of(handle) >> 8 & 0xff; }
int instance_of(Handle handle) { return static_cast<int>(code_of(handle) & 0xff) - 1; }

MemoryV2 memory_of(const Script& script) {
  MemoryV2 memory{};
  memory.total = script.number("total", 150754820096);
  memory.reserved = script.number("reserved", 644939776);
  memory.used = script.number("used");
  memory.free = script.number("free", memory.total - memory.reserved - memory.used);
  return memory;
}

// Process N has id `pid` + N. With "grow", more have started each time the list is too short.
template <class Info>
Result list_processes(const Script& script, const char* key, unsigned* count, Info* list) {
  static std::atomic<unsigned> started = 0;
  const unsigned room = *count;
  *count = script.number(key);
  if (*count != 0) *count += started;
  if (room < *count) {
    if (started < 3 * script.number("grow")) started += script.number("grow");
    return kInsufficientSize;
  }
  // Early R535 drivers end each entry with 8 bytes more, which are "protected_bytes" here.
  const unsigned long long extra = script.number("protected_bytes");
  const std::size_t length = sizeof(Info) + (script.has("protected_bytes") ? sizeof extra : 0);
  const auto first = static_cast<unsigned>(script.number("pid", 4194400));
  const unsigned long long bytes = script.number("process_bytes");
  for (unsigned i = 0; i < *count; ++i) {
    const Info process{first + i, bytes};
    char* entry = reinterpret_cast<char*>(list) + i * length;
    std::memcpy(entry, &process, sizeof process);
    std::memcpy(entry + sizeof process, &extra, length - sizeof process);
  }
  return kSuccess;
}

}  // namespace

#define ENTER(device)                                                            \
  if (code_of(device) >> 16 != session) return kInvalidArgument;                 \
  if (users == 0) return kUninitialized;                                         \
  FAKE_ENTER(instance_of(device) < 0 ? "nvml.%u" : "nvml.%u.%d", gpu_of(device), \
             instance_of(device))

#define NUMBER_CALL(name, key, fallback, ...)                              \
  Result name(Handle device, __VA_ARGS__ __VA_OPT__(, ) unsigned* value) { \
    ENTER(device);                                                         \
    *value = script.number(key, fallback);                                 \
    return kSuccess;                                                       \
  }

#define PROCESS_CALL(name, key, Info)                                          \
  Result name(Handle device, unsigned* count, std::add_pointer_t<Info> list) { \
    ENTER(device);                                                             \
    if (script.has("unprivileged")) return kNoPermission;                      \
    return list_processes(script, key, count, list);                           \
  }

extern "C" {

Result nvmlInit_v2() {
  FAKE_ENTER("nvml");
  if (users++ == 0) ++session;
  return kSuccess;
}

Result nvmlShutdown() {
  if (users == 0) return kUninitialized;
  --users;
  return kSuccess;
}

const char* nvmlErrorString(Result result) {
  return result == kLibraryMismatch ? "Driver/library version mismatch" : "Fake error";
}

Result nvmlSystemGetDriverVersion(char* text, unsigned size) {
  FAKE_ENTER("nvml");
  script.text("version", text, size, "580.0");
  return kSuccess;
}

Result nvmlDeviceGetCount_v2(unsigned* count) {
  if (users == 0) return kUninitialized;
  FAKE_ENTER("nvml");
  *count = script.number("count", 1);
  return kSuccess;
}

Result nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* device) {
  *device = handle_of(index, -1);
  ENTER(*device);
  return kSuccess;
}

Result nvmlDeviceGetHandleByUUID(const char* uuid, Handle* device) {
  if (std::strlen(uuid) != 40) return kNotFound;
  const unsigned long code = std::strtoul(uuid + 8, nullptr, 16);
  *device = handle_of(code >> 8, static_cast<int>(code & 0xff) - 1);
  ENTER(*device);
  return kSuccess;
}

Result nvmlDeviceGetName(Handle device, char* text, unsigned size) {
  ENTER(device);
  script.text("name", text, size, "NVIDIA H200");
  return kSuccess;
}

Result nvmlDeviceGetUUID(Handle device, char* text, unsigned size) {
  ENTER(device);
  std::snprintf(text, size, "%s-abcd%02x%02x-0000-0000-0000-000000000000",
                instance_of(device) < 0 ? "GPU" : "MIG", gpu_of(device), instance_of(device) + 1);
  return kSuccess;
}

Result nvmlDeviceGetPciInfo_v3(Handle device, PciInfo* pci) {
  ENTER(device);
  pci->bus = script.number("bus", 0xe0 + gpu_of(device));
  pci->pciDeviceId = script.number("id", 0x2335) << 16 | 0x10de;
  std::snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", pci->bus);
  return kSuccess;
}

Result nvmlDeviceGetMemoryInfo(Handle device, Memory* out) {
  ENTER(device);
  if (script.has("unprivileged")) return kNoPermission;
  const MemoryV2 memory = memory_of(script);
  *out = {memory.total, memory.free, memory.used + memory.reserved};
  return kSuccess;
}

Result nvmlDeviceGetCudaComputeCapability(Handle device, int* major, int* minor) {
  ENTER(device);
  *major = 9;
  *minor = 0;
  return kSuccess;
}

Result nvmlDeviceGetUtilizationRates(Handle device, Utilization* busy) {
  ENTER(device);
  busy->gpu = script.number("utilization");
  return kSuccess;
}

Result nvmlDeviceGetP2PStatus(Handle device, Handle /*peer*/, int /*kind*/, int* status) {
  ENTER(device);
  *status = script.has("nvlink") ? kP2pOk : 5;
  return kSuccess;
}

Result nvmlDeviceGetMaxClockInfo(Handle device, int kind, unsigned* mhz) {
  ENTER(device);
  *mhz = kind == kClockMemory ? script.number("clock", 3201) : 1980;
  return kSuccess;
}

Result nvmlDeviceGetClockInfo(Handle device, int kind, unsigned* mhz) {
  ENTER(device);
  *mhz = kind == kClockMemory ? script.number("clock", 3201) : script.number("sm_clock", 345);
  return kSuccess;
}

Result nvmlDeviceGetCurrentClocksThrottleReasons(Handle device, unsigned long long* reasons) {
  ENTER(device);
  *reasons = script.number("throttle", kIdle);
  return kSuccess;
}

Result nvmlDeviceGetComputeMode(Handle device, int* mode) {
  ENTER(device);
  *mode = static_cast<int>(script.number("compute_mode"));
  return kSuccess;
}

Result nvmlDeviceGetTotalEccErrors(Handle device, int kind, int span, unsigned long long* count) {
  ENTER(device);
  *count = script.number(kind == kCorrected ? "corrected" : "uncorrected") +
           (span == kLifetime ? script.number("earlier_errors") : 0);
  return kSuccess;
}

// Field N is the key "field.N". It has a 32-bit value in a union whose other bytes are junk.
Result nvmlDeviceGetFieldValues(Handle device, int count, FieldValue* fields) {
  ENTER(device);
  for (FieldValue* field = fields; field != fields + count; ++field) {
    char key[32];
    std::snprintf(key, sizeof key, "field.%u", field->fieldId);
    field->nvmlReturn = script.has(key) ? kSuccess : kNotSupported;
    field->valueType = kUnsigned;
    field->value = 0xdeadULL << 32 | script.number(key);
  }
  return kSuccess;
}

Result nvmlDeviceGetNvLinkState(Handle device, unsigned link, int* active) {
  ENTER(device);
  *active = link >= script.number("links_down") ? 1 : 0;
  return link < script.number("links") ? kSuccess : kNotSupported;
}

// Only the first process works.
Result nvmlDeviceGetProcessUtilization(Handle device, ProcessSample* samples, unsigned* count,
                                       unsigned long long since) {
  ENTER(device);
  if (script.number("utilization") == 0) return kNotFound;
  if (std::exchange(*count, 1) == 0) return kInsufficientSize;
  *samples = {static_cast<unsigned>(script.number("pid", 4194400)), since + 1,
              static_cast<unsigned>(script.number("utilization"))};
  return kSuccess;
}

// A set watches one GPU, and gives an event each time that its "xid" changes.
struct accelscope::nvml::OpaqueEventSet {
  Handle device;
  unsigned long long last_xid;
};

Result nvmlEventSetCreate(EventSet* set) {
  static OpaqueEventSet sets[256];
  static std::atomic<std::size_t> used = 0;
  *set = &sets[used++ % std::size(sets)];
  return kSuccess;
}

Result nvmlDeviceRegisterEvents(Handle device, unsigned long long /*kinds*/, EventSet set) {
  ENTER(device);
  *set = {device, script.number("xid")};
  return kSuccess;
}

Result nvmlEventSetWait_v2(EventSet set, EventData* data, unsigned /*milliseconds*/) {
  ENTER(set->device);
  if (std::exchange(set->last_xid, script.number("xid")) == script.number("xid")) return kTimeout;
  *data = {set->device, kXidEvent, set->last_xid, ~0U, ~0U};
  return kSuccess;
}

NUMBER_CALL(nvmlDeviceGetEnforcedPowerLimit, "limit_milliwatts", 700000)
NUMBER_CALL(nvmlDeviceGetCurrPcieLinkGeneration, "pcie_generation", 5)
NUMBER_CALL(nvmlDeviceGetMaxPcieLinkGeneration, "pcie_max_generation", 5)
NUMBER_CALL(nvmlDeviceGetCurrPcieLinkWidth, "pcie_width", 16)
NUMBER_CALL(nvmlDeviceGetMaxPcieLinkWidth, "pcie_max_width", 16)
NUMBER_CALL(nvmlDeviceGetPcieReplayCounter, "pcie_replays", 0)
NUMBER_CALL(nvmlDeviceGetPcieThroughput, "pcie_kib", 815, int)
NUMBER_CALL(nvmlDeviceGetTemperature, "temperature", 41, int)
NUMBER_CALL(nvmlDeviceGetPowerUsage, "milliwatts", 135030)
PROCESS_CALL(nvmlDeviceGetComputeRunningProcesses, "processes", ProcessInfoV1)

#ifndef OLD_DRIVER
NUMBER_CALL(nvmlDeviceGetMemoryBusWidth, "width", 6016)
NUMBER_CALL(nvmlDeviceGetMaxMigDeviceCount, "slots", 7)
NUMBER_CALL(nvmlDeviceGetGpuInstanceId, "gpu_instance", instance_of(device))
PROCESS_CALL(nvmlDeviceGetComputeRunningProcesses_v3, "processes", ProcessInfo)
PROCESS_CALL(nvmlDeviceGetGraphicsRunningProcesses_v3, "graphics_processes", ProcessInfo)

NUMBER_CALL(nvmlDeviceGetComputeInstanceId, "compute_instance", 0)

Result nvmlDeviceGetRemappedRows(Handle device, unsigned* corrected, unsigned* uncorrected,
                                 unsigned* pending, unsigned* failed) {
  ENTER(device);
  *corrected = 0;
  *uncorrected = script.number("remapped");
  *pending = script.number("remap_pending");
  *failed = script.number("remap_failed");
  return kSuccess;
}

Result nvmlDeviceGetMemoryInfo_v2(Handle device, MemoryV2* out) {
  ENTER(device);
  if (out->version != 0x02000028) return kArgumentVersionMismatch;
  if (script.has("unprivileged")) return kNoPermission;  // As for a GPU in MIG mode.
  *out = memory_of(script);
  return kSuccess;
}

Result nvmlDeviceGetMigMode(Handle device, unsigned* current, unsigned* pending) {
  ENTER(device);
  *current = *pending = script.number("mig");
  return kSuccess;
}

Result nvmlDeviceGetMigDeviceHandleByIndex(Handle device, unsigned index, Handle* instance) {
  *instance = handle_of(gpu_of(device), static_cast<int>(index));
  ENTER(*instance);
  return script.has("total") ? kSuccess : kNotFound;
}

Result nvmlDeviceGetAttributes_v2(Handle device, Attributes* attributes) {
  ENTER(device);
  attributes->multiprocessorCount = script.number("units", 16);
  return kSuccess;
}
#endif
}
