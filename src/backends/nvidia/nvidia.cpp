#include "backends/nvidia/nvidia.hpp"

#include <fmt/core.h>

#include <set>

#include "backends/nvidia/nvml_probe.hpp"
#include "backends/open_each.hpp"
#include "core/deadline.hpp"
#include "core/parse.hpp"

namespace accelscope::nvidia {
namespace {

constexpr unsigned kMaxDevices = 256;

const char* advice_for(nvml::Result result) {
  switch (result) {
    case nvml::kLibraryMismatch:
      return "The library and the kernel module differ, as after an upgrade. Reboot.";
    case nvml::kDriverNotLoaded:
      return "Load the nvidia kernel module. In a container, pass the GPUs in.";
    case nvml::kNoPermission:
    case nvml::kOperatingSystem:
      return "Give this user access to /dev/nvidia*.";
    default:
      return "See the kernel log, and reinstall the NVIDIA driver if this lasts.";
  }
}

std::shared_ptr<Probe> open_device(const nvml::Library& api, unsigned index) {
  nvml::Handle handle = nullptr;
  if (const auto result = api.nvmlDeviceGetHandleByIndex_v2(index, &handle)) {
    return unreachable_device(explain(api, "nvmlDeviceGetHandleByIndex_v2", result));
  }
  return std::make_shared<NvmlProbe>(api, handle);
}

void introduce_peers(const std::vector<std::shared_ptr<Probe>>& probes) {
  std::vector<NvmlProbe*> gpus;
  std::vector<NvmlProbe::Peer> peers;
  for (const auto& probe : probes) {
    auto* gpu = dynamic_cast<NvmlProbe*>(probe.get());
    if (gpu == nullptr || !gpu->identity.pci) continue;
    gpus.push_back(gpu);
    peers.push_back({gpu->lasting_handle(), *gpu->identity.pci});
  }
  for (NvmlProbe* gpu : gpus) gpu->peers = peers;
}

// NVML tells nothing of a GPU that it has lost, but the kernel module still lists it. In a
// container that list may also hold GPUs that were not passed in, so the numbers must agree.
void identify_lost(const Tree& tree, const std::vector<std::shared_ptr<Probe>>& probes) {
  static constexpr const char* kGpus = "proc/driver/nvidia/gpus";
  std::vector<DeviceInfo*> nameless;
  std::set<std::string> claimed;
  for (const auto& probe : probes) {
    if (!probe->identity.pci) nameless.push_back(&probe->identity);
    claimed.insert(probe->identity.pci.value_or(""));
  }
  if (nameless.empty()) return;
  std::vector<std::string> addresses = tree.list(kGpus);
  std::erase_if(addresses, [&](const std::string& one) { return claimed.contains(one); });
  if (addresses.size() != nameless.size()) return;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    nameless[i]->pci = addresses[i];
    // The file is written under the driver's lock, which a sick GPU can hold for ever.
    Pending<std::string> about("describe " + addresses[i], [tree, address = addresses[i]] {
      return tree.text(fmt::format("{}/{}/information", kGpus, address)).value_or("");
    });
    const std::string* text = about.wait(deadline_in(std::chrono::milliseconds(200)));
    if (text == nullptr) continue;
    for (const auto& [key, fact] :
         {std::pair("GPU UUID", &nameless[i]->uuid), {"Model", &nameless[i]->name}}) {
      const std::string value(find_value(*text, key));
      const bool is_told = !value.empty() && value != "Unknown" && value.find('?') == value.npos;
      if (is_told) fill_gap(*fact, Text(value));
    }
  }
}

}  // namespace

Discovery discover(const Surroundings& surroundings) {
  std::string error;
  const nvml::Library* api = nvml::load(error);
  if (api == nullptr) return Discovery::absent(error, "For NVIDIA GPUs, install NVIDIA's driver.");
  if (const auto result = start(*api)) {
    return Discovery::failed(explain(*api, "nvmlInit_v2", result), advice_for(result));
  }
  unsigned count = 0;
  if (const auto result = api->nvmlDeviceGetCount_v2(&count)) {
    return Discovery::failed(explain(*api, "nvmlDeviceGetCount_v2", result), advice_for(result));
  }
  if (count > kMaxDevices) {
    return Discovery::failed({Reason::invalid, fmt::format("NVML counts {} devices", count)},
                             advice_for(nvml::kSuccess));
  }
  char version[nvml::kTextSize] = "of unknown version";
  const auto result = api->nvmlSystemGetDriverVersion(version, sizeof version);
  Discovery found = Discovery::found("NVML, driver " + buffer_text(version));
  found.probes = open_each("nvidia", count, surroundings.deadline,
                           [api](std::size_t index) { return open_device(*api, index); });
  introduce_peers(found.probes);
  identify_lost(surroundings.tree, found.probes);
  const Text known_version = result == nvml::kSuccess
                                 ? Text(buffer_text(version))
                                 : explain(*api, "nvmlSystemGetDriverVersion", result);
  for (const auto& probe : found.probes) {
    probe->identity.driver_version = known_version;
    for (const auto& part : probe->partitions) part->identity.driver_version = known_version;
  }
  return found;
}

}  // namespace accelscope::nvidia
