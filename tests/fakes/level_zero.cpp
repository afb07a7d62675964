// Intel GPUs. Device N's scope is ze.N, and its module M's is ze.N.M. With "tiles", module M lies
// on tile M; with ze.flat, the core API lists tiles as devices. Built with NEW_LOADER it has
// zesInit, after which a core handle given to Sysman crashes, as it does with the real driver.
#include <level_zero/zes_api.h>

#include <chrono>
#include <vector>

#include "script.hpp"

using accelscope::fake::Script;

namespace {

using Result = ze_result_t;
constexpr Result kOk = ZE_RESULT_SUCCESS;
constexpr int kWhole = -1;
bool old_sysman = false;

// A handle is its device, its tile or module, and whether Sysman gave it out.
struct Thing {
  int device = 0;
  int part = kWhole;
  bool from_sysman = false;

  [[nodiscard]] std::uintptr_t code() const {
    return (device + 1) << 16 | (part + 1) << 8 | int{from_sysman};
  }
};

Thing thing(const void* handle) {
  const auto code = static_cast<int>(reinterpret_cast<std::uintptr_t>(handle));
  return {(code >> 16) - 1, (code >> 8 & 0xff) - 1, (code & 1) != 0};
}

template <class Handle>
Result give(const std::vector<Thing>& things, uint32_t* count, Handle* handles) {
  *count = things.size();
  for (std::size_t i = 0; handles != nullptr && i < things.size(); ++i) {
    handles[i] = reinterpret_cast<Handle>(things[i].code());
  }
  return kOk;
}

std::vector<Thing> parts(const void* device, unsigned long long count) {
  std::vector<Thing> things(count, thing(device));
  for (std::size_t i = 0; i < count; ++i) things[i].part = static_cast<int>(i);
  return things;
}

void describe(const Script& script, Thing which, ze_device_properties_t& about) {
  about.type = ZE_DEVICE_TYPE_GPU;
  about.vendorId = 0x8086;
  about.deviceId = script.number("id", 0xe20b);
  // As in Intel's driver, a flat tile has no flag, and one that a mask leaves alone has no id.
  const bool is_flat = Script("ze").has("flat");
  about.flags = script.number("integrated") | (which.part != kWhole && !is_flat ? 2 : 0);
  about.subdeviceId =
      which.part != kWhole && std::getenv("ZE_AFFINITY_MASK") == nullptr ? which.part : 0;
  about.numSlices = 5 * (which.part == kWhole ? script.number("tiles", 1) : 1);
  about.numSubslicesPerSlice = 4;
  about.uuid = {{0x86, 0x80, static_cast<uint8_t>(which.device)}};
  about.uuid.id[15] = which.part + 1;
  script.text("name", about.name, sizeof about.name, "Intel(R) Arc(TM) B580 Graphics");
}

uint64_t microseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace

#define ENTER(handle) FAKE_ENTER("ze.%d", thing(handle).device)
#define ENTER_MODULE(handle) FAKE_ENTER("ze.%d.%d", thing(handle).device, thing(handle).part)
#ifdef NEW_LOADER
#define ENTER_SYSMAN(handle)                                   \
  if (!old_sysman && !thing(handle).from_sysman) std::abort(); \
  ENTER(handle)
#else
#define ENTER_SYSMAN(handle)                             \
  if (!old_sysman) return ZE_RESULT_ERROR_UNINITIALIZED; \
  ENTER(handle)
#endif

extern "C" {

Result zeInit(ze_init_flags_t /*flags*/) {
  FAKE_ENTER("ze");
  old_sysman = std::getenv("ZES_ENABLE_SYSMAN") != nullptr;
  return kOk;
}

Result zeDriverGet(uint32_t* count, ze_driver_handle_t* drivers) {
  return give({{}}, count, drivers);
}

Result zeDeviceGet(ze_driver_handle_t /*driver*/, uint32_t* count, ze_device_handle_t* devices) {
  FAKE_ENTER("ze");
  const char* mask = std::getenv("ZE_AFFINITY_MASK");
  std::vector<Thing> listed;
  int place = 0;
  for (int device = 0; device < static_cast<int>(script.number("count", 1)); ++device) {
    const int tiles =
        script.has("flat") ? static_cast<int>(Script("ze.%d", device).number("tiles")) : 0;
    for (int tile = tiles == 0 ? kWhole : 0; tile < tiles; ++tile, ++place) {
      if (mask == nullptr || std::strchr(mask, '0' + place) != nullptr)
        listed.push_back({device, tile});
    }
  }
  return give(listed, count, devices);
}

#ifdef NEW_LOADER
Result zesInit(uint32_t /*flags*/) {
  FAKE_ENTER("ze");
  return kOk;
}

Result zesDriverGet(uint32_t* count, ze_driver_handle_t* drivers) {
  return zeDriverGet(count, drivers);
}

// In reverse, so that only a match by UUID finds the right one.
Result zesDeviceGet(ze_driver_handle_t /*driver*/, uint32_t* count, ze_device_handle_t* devices) {
  FAKE_ENTER("ze");
  std::vector<Thing> listed;
  for (int device = static_cast<int>(script.number("count", 1)); device-- > 0;)
    listed.push_back({device, kWhole, true});
  return give(listed, count, devices);
}
#endif

Result zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t* count,
                             ze_device_handle_t* tiles) {
  ENTER(device);
  return give(parts(device, thing(device).part == kWhole ? script.number("tiles") : 0), count,
              tiles);
}

Result zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t* about) {
  ENTER(device);
  describe(script, thing(device), *about);
  return kOk;
}

Result zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t* count,
                                   ze_device_memory_properties_t* list) {
  ENTER(device);
  const Thing owner = thing(device);
  *count = 0;
  for (const Thing& one : parts(device, script.number("modules"))) {
    const Script module("ze.%d.%d", one.device, one.part);
    if (module.has("system") || (owner.part != kWhole && owner.part != one.part)) continue;
    if (list != nullptr) {
      list[*count].maxClockRate = module.number("clock");
      list[*count].maxBusWidth = module.number("width", 8 * sizeof(void*));
      list[*count].totalSize = module.number("allocatable", module.number("size"));
    }
    ++*count;
  }
  return kOk;
}

Result zeDevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t* pci) {
  ENTER(device);
  pci->address.bus = 0xd0 + thing(device).device;
  return kOk;
}

Result zesDeviceGetProperties(zes_device_handle_t device, zes_device_properties_t* about) {
  ENTER_SYSMAN(device);
  describe(script, {thing(device).device}, about->core);
  about->numSubdevices = script.number("tiles");
  return kOk;
}

Result zesDevicePciGetProperties(zes_device_handle_t device, zes_pci_properties_t* pci) {
  ENTER_SYSMAN(device);
  pci->address.bus = 0xd0 + thing(device).device;
  pci->maxSpeed = {5, 16, -1};
  pci->haveBandwidthCounters = pci->haveReplayCounters = 1;
  return kOk;
}

Result zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t* count,
                                  zes_mem_handle_t* modules) {
  ENTER_SYSMAN(device);
  return give(parts(device, script.number("modules")), count, modules);
}

Result zesMemoryGetProperties(zes_mem_handle_t module, zes_mem_properties_t* about) {
  ENTER_MODULE(module);
  about->location = script.has("system") ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE;
  about->onSubdevice = Script("ze.%d", thing(module).device).has("tiles") ? 1 : 0;
  about->subdeviceId = thing(module).part;
  about->busWidth = 128;
  about->physicalSize = script.number("physical");
  return kOk;
}

Result zesMemoryGetState(zes_mem_handle_t module, zes_mem_state_t* state) {
  ENTER_MODULE(module);
  state->health = static_cast<zes_mem_health_t>(script.number("health", ZES_MEM_HEALTH_OK));
  state->size = script.number("size");
  state->free = script.number("free");
  return kOk;
}

Result zesMemoryGetBandwidth(zes_mem_handle_t module, zes_mem_bandwidth_t* bandwidth) {
  ENTER_MODULE(module);
  bandwidth->maxBandwidth = script.number("peak");
  return kOk;
}

Result zesDeviceProcessesGetState(zes_device_handle_t device, uint32_t* count,
                                  zes_process_state_t* list) {
  ENTER_SYSMAN(device);
  static bool grown = false;
  if (list != nullptr && script.has("grow") && !grown) {
    grown = true;
    return ZE_RESULT_ERROR_INVALID_SIZE;
  }
  *count = script.number("processes") + (grown ? 1 : 0);
  for (uint32_t i = 0; list != nullptr && i < *count; ++i) {
    list[i].processId = 4194400 + i;
    list[i].memSize = script.number("process_bytes");
  }
  return kOk;
}

#define ENUMERATE_ONE(name, Handle)                                                              \
  Result name(zes_device_handle_t device, uint32_t* count, std::add_pointer_t<Handle> handles) { \
    ENTER_SYSMAN(device);                                                                        \
    return give(parts(device, script.number("sensors")), count, handles);                        \
  }
ENUMERATE_ONE(zesDeviceEnumTemperatureSensors, zes_temp_handle_t)
ENUMERATE_ONE(zesDeviceEnumPowerDomains, zes_pwr_handle_t)
ENUMERATE_ONE(zesDeviceEnumEngineGroups, zes_engine_handle_t)
ENUMERATE_ONE(zesDeviceEnumFrequencyDomains, zes_freq_handle_t)
ENUMERATE_ONE(zesDeviceEnumRasErrorSets, zes_ras_handle_t)
ENUMERATE_ONE(zesDeviceEnumFabricPorts, zes_fabric_port_handle_t)

Result zesDeviceGetState(zes_device_handle_t device, zes_device_state_t* state) {
  ENTER_SYSMAN(device);
  state->reset = script.number("reset");
  return kOk;
}

Result zesDevicePciGetStats(zes_device_handle_t device, zes_pci_stats_t* stats) {
  ENTER_SYSMAN(device);
  const uint64_t now = microseconds();
  *stats = {.timestamp = now, .replayCounter = 4, .rxCounter = 2 * now, .txCounter = now};
  return kOk;
}

Result zesFrequencyGetProperties(zes_freq_handle_t domain, zes_freq_properties_t* about) {
  about->type = thing(domain).part == 0 ? ZES_FREQ_DOMAIN_GPU : ZES_FREQ_DOMAIN_MEMORY;
  about->max = 1600;
  return kOk;
}

Result zesFrequencyGetState(zes_freq_handle_t domain, zes_freq_state_t* state) {
  ENTER(domain);
  state->actual = thing(domain).part == 0 ? 900 : -1;
  state->throttleReasons = script.number("throttle");
  return kOk;
}

Result zesRasGetProperties(zes_ras_handle_t set, zes_ras_properties_t* about) {
  about->type = static_cast<zes_ras_error_type_t>(thing(set).part);
  return kOk;
}

Result zesRasGetState(zes_ras_handle_t set, ze_bool_t clear, zes_ras_state_t* state) {
  ENTER(set);
  if (clear != 0) std::abort();
  state->category[ZES_RAS_ERROR_CAT_PROGRAMMING_ERRORS] = 9;
  state->category[ZES_RAS_ERROR_CAT_CACHE_ERRORS] =
      thing(set).part == 0 ? 2 : script.number("uncorrected");
  return kOk;
}

Result zesFabricPortGetState(zes_fabric_port_handle_t port, zes_fabric_port_state_t* state) {
  ENTER_MODULE(port);
  state->status =
      static_cast<zes_fabric_port_status_t>(script.number("port", ZES_FABRIC_PORT_STATUS_HEALTHY));
  return kOk;
}

Result zesPowerGetLimits(zes_pwr_handle_t /*domain*/, zes_power_sustained_limit_t* sustained,
                         zes_power_burst_limit_t* /*burst*/, zes_power_peak_limit_t* /*peak*/) {
  *sustained = {1, 600'000, 1000};
  return kOk;
}

Result zesTemperatureGetState(zes_temp_handle_t sensor, double* celsius) {
  *celsius = 50 + thing(sensor).part;
  return kOk;
}

// The first domain is a tile's, which draws half of the power.
Result zesPowerGetProperties(zes_pwr_handle_t domain, zes_power_properties_t* about) {
  about->onSubdevice = thing(domain).part == 0 ? 1 : 0;
  return kOk;
}

Result zesPowerGetEnergyCounter(zes_pwr_handle_t domain, zes_power_energy_counter_t* counter) {
  const uint64_t now = microseconds();
  *counter = {(thing(domain).part == 0 ? 75 : 150) * now, now};
  return kOk;
}

Result zesEngineGetProperties(zes_engine_handle_t engine, zes_engine_properties_t* about) {
  ENTER(engine);
  // A chip with tiles has a group for each, and none for the whole.
  about->onSubdevice = script.has("tiles") ? 1 : 0;
  about->subdeviceId = thing(engine).part;
  about->type = thing(engine).part == 1 || script.has("tiles") ? ZES_ENGINE_GROUP_ALL
                                                               : ZES_ENGINE_GROUP_COPY_ALL;
  return kOk;
}

Result zesEngineGetActivity(zes_engine_handle_t engine, zes_engine_stats_t* counter) {
  const uint64_t now = microseconds();
  *counter = {now * thing(engine).part, 4 * now};
  return kOk;
}
}
