#include "backends/intel/intel.hpp"

#include <cstdlib>
#include <cstring>
#include <set>

#include "backends/intel/ze_probe.hpp"
#include "backends/open_each.hpp"
#include "core/fail.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"
#include "core/uuid.hpp"
#include "drivers/bind.hpp"

namespace accelscope::intel {
namespace {

using Handles = std::vector<ze::Handle>;
constexpr const char* kSysmanVariable = "ZES_ENABLE_SYSMAN";
constexpr const char* kAdvice =
    "For Intel GPUs, install the Level Zero loader and Intel's compute runtime, and join the "
    "render group.";

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The loader is often installed with no GPU to drive, and starting it takes milliseconds.
bool may_have_devices() {
  const Tree tree;
  return tree.exists("sys/module/i915") || tree.exists("sys/module/xe") || tree.exists("dev/dxg") ||
         !variable("ZE_ENABLE_ALT_DRIVERS").empty() || on_library_path("libze_intel_gpu.so.1") ||
         on_library_path("libze_loader.so.1");
}

std::string address_text(const ze::PciAddress& at) {
  return pci_address(at.domain, at.bus, at.device, at.function);
}

template <class GetDrivers, class GetDevices>
Handles list_devices(GetDrivers get_drivers, GetDevices get_devices) {
  Handles devices;
  for (ze::Handle driver : enumerate<ze::Handle>("listing drivers", get_drivers).value_or({})) {
    const Handles own = enumerate<ze::Handle>("listing devices", get_devices, driver).value_or({});
    devices.insert(devices.end(), own.begin(), own.end());
  }
  return devices;
}

Reading<CoreDevice> read_core(const ze::Library& api, ze::Handle handle) {
  CoreDevice core{handle};
  if (const auto result = api.zeDeviceGetProperties(handle, &core.properties)) {
    return explain("zeDeviceGetProperties", result);
  }
  core.memories =
      enumerate<ze::MemoryProperties>("", api.zeDeviceGetMemoryProperties, handle).value_or({});
  return core;
}

struct Sysman {
  ze::Handle handle = nullptr;
  ze::SysmanProperties properties{};
  std::string pci;
};

Sysman read_sysman(const ze::Library& api, ze::Handle handle) {
  Sysman sysman;
  if (api.zesDeviceGetProperties(handle, &sysman.properties) != ze::kSuccess) return {};
  sysman.handle = handle;
  ze::SysmanPciProperties pci{};
  if (api.zesDevicePciGetProperties(handle, &pci) == ze::kSuccess)
    sysman.pci = address_text(pci.address);
  return sysman;
}

/// One PCI function. With ZE_FLAT_DEVICE_HIERARCHY=FLAT, the core API lists its tiles as devices.
struct Gpu {
  Reading<CoreDevice> first;
  std::vector<CoreDevice> cores;
  Sysman sysman;
  std::string pci;
};

// The driver has applied the mask already, so the Nth device listed is the Nth that the mask names.
std::uint64_t unmasked_index(std::size_t place) {
  std::set<std::uint64_t> named;
  for (std::string_view item : split(variable("ZE_AFFINITY_MASK"), ',')) {
    if (const auto index = parse_unsigned(take_until(item, '.'))) named.insert(*index);
  }
  return place < named.size() ? *std::next(named.begin(), place) : place;
}

// A core handle is a Sysman handle only in the old mode. After zesInit, using it as one crashes.
Sysman find_sysman(const ze::Library& api, const std::optional<std::vector<Sysman>>& listed,
                   const CoreDevice& core, const std::string& pci) {
  if (!listed) return read_sysman(api, core.handle);
  for (const Sysman& one : *listed) {
    if (std::memcmp(one.properties.core.uuid, core.properties.uuid, 16) == 0) return one;
  }
  for (const Sysman& one : *listed) {
    if (!pci.empty() && one.pci == pci) return one;
  }
  return {};
}

std::vector<Gpu> find_gpus(const ze::Library& api,
                           const std::optional<std::vector<Sysman>>& listed) {
  std::vector<Gpu> gpus;
  std::size_t place = 0;
  for (ze::Handle handle : list_devices(api.zeDriverGet, api.zeDeviceGet)) {
    Gpu gpu{read_core(api, handle)};
    if (gpu.first && gpu.first->properties.type != ze::kTypeGpu) continue;
    const std::uint64_t index = unmasked_index(place++);
    if (gpu.first) {
      gpu.cores.emplace_back(*gpu.first).runtime_index = index;
      ze::PciProperties pci{};
      if (api.zeDevicePciGetPropertiesExt(handle, &pci) == ze::kSuccess)
        gpu.pci = address_text(pci.address);
      gpu.sysman = find_sysman(api, listed, gpu.cores[0], gpu.pci);
      if (gpu.pci.empty()) gpu.pci = gpu.sysman.pci;
    }
    const auto same = std::find_if(gpus.begin(), gpus.end(), [&](const Gpu& other) {
      return !gpu.pci.empty() && other.pci == gpu.pci;
    });
    if (same == gpus.end()) {
      gpus.push_back(std::move(gpu));
    } else if (std::memcmp(same->cores[0].properties.uuid, gpu.cores[0].properties.uuid, 16) != 0) {
      same->cores.push_back(gpu.cores[0]);
    }
  }
  return gpus;
}

Reading<std::vector<Module>> read_modules(const ze::Library& api, ze::Handle sysman) {
  if (sysman == nullptr) {
    return unsupported("Sysman did not start; set ZES_ENABLE_SYSMAN=1 before the program starts");
  }
  const auto handles =
      enumerate<ze::Handle>("zesDeviceEnumMemoryModules", api.zesDeviceEnumMemoryModules, sysman);
  if (!handles) return handles.unknown();
  std::vector<Module> modules;
  for (ze::Handle handle : *handles) {
    Module module{handle, {}};
    if (const auto result = api.zesMemoryGetProperties(handle, &module.properties)) {
      return explain("zesMemoryGetProperties", result);
    }
    if (module.properties.location == ze::kLocatedOnDevice) modules.push_back(module);
  }
  return modules;
}

Count allocatable(const CoreDevice& core) {
  std::uint64_t bytes = 0;
  for (const auto& memory : core.memories) bytes += memory.totalSize;
  return nonzero(bytes);
}

std::shared_ptr<Probe> open_tile(const ze::Library& api, const CoreDevice& core,
                                 std::uint32_t index, Reading<std::vector<Module>> modules) {
  if (modules) {
    std::vector<Module> own = *modules;
    std::erase_if(own, [&](const Module& module) {
      return module.properties.onSubdevice == 0 || module.properties.subdeviceId != index;
    });
    modules = own;
  }
  auto tile = std::make_shared<ZeProbe>(api, core, nullptr, modules, allocatable(core));
  tile->partition_index = index;
  tile->identity.dies = {1, Source::derived};
  return tile;
}

// The whole device, where the core API shows only tiles, and perhaps not all of them.
CoreDevice join_tiles(const Gpu& gpu, std::size_t tile_count) {
  CoreDevice whole = gpu.cores[0];
  whole.runtime_index = unsupported("the runtime sees its tiles, not the device");
  whole.properties.numSlices *= tile_count;
  for (std::size_t i = 1; i < gpu.cores.size(); ++i) {
    const auto& more = gpu.cores[i].memories;
    whole.memories.insert(whole.memories.end(), more.begin(), more.end());
  }
  return whole;
}

// A tile that a mask leaves alone has no flag and the id 0. Its UUID still ends in its number + 1.
std::uint32_t tile_index(const ze::DeviceProperties& about, std::uint32_t place,
                         std::size_t tile_count) {
  if ((about.flags & ze::kSubdevice) != 0) return about.subdeviceId;
  const std::uint32_t last = about.uuid[15];
  return last >= 1 && last <= tile_count ? last - 1 : place;
}

std::shared_ptr<Probe> open_gpu(const ze::Library& api, const Gpu& gpu) {
  if (!gpu.first) return unreachable_device(gpu.first.unknown());
  std::vector<CoreDevice> tiles;
  const ze::Handle root = gpu.cores[0].handle;
  for (ze::Handle handle :
       enumerate<ze::Handle>("", api.zeDeviceGetSubDevices, root).value_or({})) {
    if (const auto tile = read_core(api, handle)) tiles.push_back(*tile);
  }
  const std::size_t tile_count =
      std::max<std::size_t>({tiles.size(), gpu.cores.size(), gpu.sysman.properties.numSubdevices});
  const bool flat = tiles.empty() && tile_count > 1;
  if (flat) tiles = gpu.cores;
  const CoreDevice whole = flat ? join_tiles(gpu, tile_count) : gpu.cores[0];
  const bool sees_all = tile_count == 1 || tiles.size() == tile_count;
  const auto modules = read_modules(api, gpu.sysman.handle);
  auto probe = std::make_shared<ZeProbe>(api, whole, gpu.sysman.handle, modules,
                                         sees_all ? allocatable(whole) : Count());
  DeviceInfo& identity = probe->identity;
  if (!gpu.pci.empty()) identity.pci = gpu.pci;
  if (flat) {
    const std::string own = format_uuid(gpu.sysman.properties.core.uuid);
    const bool differs = gpu.sysman.handle != nullptr && own != *identity.uuid;
    identity.uuid = differs ? Text(own) : unsupported("only its tiles have UUIDs");
  }
  if (tile_count == 1) return probe;
  identity.dies = tile_count;
  identity.compute_partition = {flat ? "FLAT" : "COMPOSITE", Source::derived};
  for (std::uint32_t i = 0; i < tiles.size(); ++i) {
    const std::uint32_t index = tile_index(tiles[i].properties, i, tile_count);
    probe->partitions.emplace_back(open_tile(api, tiles[i], index, modules))->identity.pci =
        identity.pci;
  }
  return probe;
}

}  // namespace

void prepare() {
  if (std::getenv(kSysmanVariable) != nullptr || !may_have_devices()) return;
  std::string error;
  const ze::Library* api = ze::load(error);
  if (api != nullptr && api->zesInit == nullptr) setenv(kSysmanVariable, "1", 0);
}

Discovery discover(const Surroundings& surroundings) {
  if (!may_have_devices()) {
    return Discovery::absent("neither i915 nor xe is loaded, so libze_loader.so.1 was not tried",
                             kAdvice);
  }
  std::string error;
  const ze::Library* api = ze::load(error);
  if (api == nullptr) return Discovery::absent(error, kAdvice);
  const bool old_mode = variable(kSysmanVariable) == "1";
  const bool new_mode = !old_mode && api->zesInit != nullptr && api->zesInit(0) == ze::kSuccess;
  if (const auto result = api->zeInit(0)) {
    if (result != ze::kUninitialized) return Discovery::failed(explain("zeInit", result), kAdvice);
    return Discovery::absent("libze_loader.so.1 found no driver with a device", kAdvice);
  }
  std::optional<std::vector<Sysman>> listed;
  if (!old_mode) listed.emplace();
  if (new_mode) {
    for (ze::Handle handle : list_devices(api->zesDriverGet, api->zesDeviceGet)) {
      listed->push_back(read_sysman(*api, handle));
    }
  }
  const auto gpus = std::make_shared<const std::vector<Gpu>>(find_gpus(*api, listed));
  Discovery found = Discovery::found(old_mode   ? "Level Zero, with Sysman by ZES_ENABLE_SYSMAN"
                                     : new_mode ? "Level Zero, with Sysman by zesInit"
                                                : "Level Zero, without Sysman");
  found.probes =
      open_each("intel", gpus->size(), surroundings.deadline,
                [api, gpus](std::size_t index) { return open_gpu(*api, (*gpus)[index]); });
  return found;
}

std::string uuid_of(void* handle) {
  if (handle == nullptr) fail(ErrorCode::bad_input, "the Level Zero device handle is null");
  std::string error;
  const ze::Library* api = ze::load(error);
  if (api == nullptr) fail(ErrorCode::unsupported, "Level Zero is not available: {}", error);
  const Reading<CoreDevice> core = read_core(*api, handle);
  if (!core) core.unknown().raise("the Level Zero device's UUID");
  return format_uuid(core->properties.uuid);
}

}  // namespace accelscope::intel
