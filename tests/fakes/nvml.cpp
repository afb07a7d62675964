// NVML. A GPU's scope is nvml.N and a MIG instance's is nvml.N.M. The defaults are an idle H200's.
#include "drivers/nvml.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "script.hpp"

using namespace accelscope::nvml;
using accelscope::fake::Script;

namespace {

// As the real library does, it forgets its users in a forked child. Handles end with their session.
std::atomic<int> users = 0;
std::atomic<std::uintptr_t> session = 0;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { users = 0; });
constexpr Result kInvalidArgument = 2;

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
  for (unsigned i = 0; i < *count; ++i) {
    list[i] = {static_cast<unsigned>(script.number("pid", 4194400) + i),
               script.number("process_bytes")};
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

NUMBER_CALL(nvmlDeviceGetMaxClockInfo, "clock", 3201, int)
NUMBER_CALL(nvmlDeviceGetTemperature, "temperature", 41, int)
NUMBER_CALL(nvmlDeviceGetPowerUsage, "milliwatts", 135030)
PROCESS_CALL(nvmlDeviceGetComputeRunningProcesses, "processes", ProcessInfoV1)

#ifndef OLD_DRIVER
NUMBER_CALL(nvmlDeviceGetMemoryBusWidth, "width", 6016)
NUMBER_CALL(nvmlDeviceGetMaxMigDeviceCount, "slots", 7)
NUMBER_CALL(nvmlDeviceGetGpuInstanceId, "gpu_instance", instance_of(device))
PROCESS_CALL(nvmlDeviceGetComputeRunningProcesses_v3, "processes", ProcessInfo)
PROCESS_CALL(nvmlDeviceGetGraphicsRunningProcesses_v3, "graphics_processes", ProcessInfo)

Result nvmlDeviceGetMemoryInfo_v2(Handle device, MemoryV2* out) {
  ENTER(device);
  if (out->version != 0x02000028) return kArgumentVersionMismatch;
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
