#include "backends/nvidia/nvml_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/fields.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"

namespace accelscope::nvidia {
namespace {

constexpr unsigned kMaxInstances = 64;

Reason reason_for(nvml::Result result) {
  switch (result) {
    case nvml::kNotSupported:
    case nvml::kFunctionNotFound:
    case nvml::kDriverNotLoaded:
      return Reason::unsupported;
    case nvml::kNoPermission:
    case nvml::kOperatingSystem:
      return Reason::no_permission;
    case nvml::kUninitialized:
    case nvml::kGpuIsLost:
    case nvml::kResetRequired:
    case nvml::kGpuNotFound:
      return Reason::device_lost;
    case nvml::kTimeout:
      return Reason::timed_out;
    default:
      return Reason::invalid;
  }
}

template <class Read>
Count once_known(const Lazy<Count>& kept, Read read) {
  if (kept.peek() != nullptr) return *kept.peek();
  const Count value = nonzero(read());
  return value ? kept.get([&] { return Count(value); }) : value;
}

}  // namespace

Unknown explain(const nvml::Library& api, const char* call, nvml::Result result) {
  const char* text = result == nvml::kFunctionNotFound ? "this driver lacks the function"
                                                       : api.nvmlErrorString(result);
  return {reason_for(result),
          fmt::format("{}: {} (NVML error {})", call, text != nullptr ? text : "failed", result)};
}

#define NVML_CALL(name) #name, api_.name

NvmlProbe::NvmlProbe(const nvml::Library& api, nvml::Handle handle, const NvmlProbe* parent)
    : api_(api), is_instance_(parent != nullptr) {
  transfers_per_clock = 2;  // NVML's memory clock is half the data rate, for every memory type.
  identity.name = text(NVML_CALL(nvmlDeviceGetName), handle);
  identity.uuid = text(NVML_CALL(nvmlDeviceGetUUID), handle);
  handle_ = std::make_shared<LastingHandle>(api, handle, identity.uuid.value_or(""));
  if (parent != nullptr) {
    identity.pci = parent->identity.pci;
    identity.pci_id = parent->identity.pci_id;
    pool = number(NVML_CALL(nvmlDeviceGetGpuInstanceId));
    return;
  }
  read_pci();
  mig_ = read_mig();
  identity.compute_partition = mig_.enabled ? Text("MIG") : unsupported("MIG is not enabled");
  for (const Instance& instance : mig_.instances) {
    partitions.push_back(std::make_shared<NvmlProbe>(api, instance.handle, this));
    partitions.back()->partition_index = instance.index;
  }
}

Text NvmlProbe::text(const char* name, TextCall call, nvml::Handle handle) const {
  char buffer[nvml::kTextSize] = {};
  if (const auto result = call(handle, buffer, sizeof buffer)) return explain(api_, name, result);
  log::debug("{} gave {}", name, buffer_text(buffer));
  return buffer_text(buffer);
}

template <class Call, class... Args>
Count NvmlProbe::number(const char* name, Call call, Args... args) const {
  unsigned value = 0;
  if (const auto result = call(handle_->get(), args..., &value)) return explain(api_, name, result);
  log::debug("{} gave {}", name, value);
  if (value == ~0U) return unsupported(fmt::format("{} has no value", name));
  return value;
}

void NvmlProbe::read_pci() {
  nvml::PciInfo pci{};
  if (const auto result = api_.nvmlDeviceGetPciInfo_v3(handle_->get(), &pci)) {
    identity.pci = identity.pci_id = explain(api_, "nvmlDeviceGetPciInfo_v3", result);
    return;
  }
  identity.pci = parse_pci_address(buffer_text(pci.busId))
                     .value_or(pci_address(pci.domain, pci.bus, pci.device, 0));
  identity.pci_id = pci_id(pci.pciDeviceId & 0xffff, pci.pciDeviceId >> 16);
  subsystem = pci_id(pci.pciSubSystemId & 0xffff, pci.pciSubSystemId >> 16);
}

NvmlProbe::Mig NvmlProbe::read_mig() const {
  unsigned current = 0;
  unsigned pending = 0;
  Mig mig{api_.nvmlDeviceGetMigMode(handle_->get(), &current, &pending) == nvml::kSuccess &&
          current == nvml::kMigEnabled};
  if (!mig.enabled) return mig;
  const std::uint64_t slots = number(NVML_CALL(nvmlDeviceGetMaxMigDeviceCount)).value_or(0);
  for (unsigned index = 0; index < slots && index < kMaxInstances; ++index) {
    nvml::Handle instance = nullptr;
    if (api_.nvmlDeviceGetMigDeviceHandleByIndex(handle_->get(), index, &instance) ==
        nvml::kSuccess) {
      mig.instances.push_back(
          {index, instance, text(NVML_CALL(nvmlDeviceGetUUID), instance).value_or("")});
    }
  }
  return mig;
}

bool NvmlProbe::outdated() const { return !is_instance_ && read_mig() != mig_; }

MemoryUsage NvmlProbe::usage() const {
  nvml::MemoryV2 split{};
  nvml::Result result = api_.nvmlDeviceGetMemoryInfo_v2(handle_->get(), &split);
  if (result == nvml::kUninitialized && start(api_) == nvml::kSuccess) {
    result = api_.nvmlDeviceGetMemoryInfo_v2(handle_->get(), &split);
  }
  if (result == nvml::kSuccess) return {split.total, split.free, split.used, split.reserved};
  if (result != nvml::kFunctionNotFound && result != nvml::kArgumentVersionMismatch &&
      result != nvml::kNotSupported) {
    return unknown_usage(explain(api_, "nvmlDeviceGetMemoryInfo_v2", result));
  }
  // The older call counts the driver's reserve as used.
  nvml::Memory memory{};
  if (const auto older = api_.nvmlDeviceGetMemoryInfo(handle_->get(), &memory)) {
    return unknown_usage(explain(api_, "nvmlDeviceGetMemoryInfo", older));
  }
  return {memory.total, memory.free, memory.used};
}

void NvmlProbe::describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const {
  if (query.details) read_details(info);
  if (query.sensors && !is_instance_) read_sensors(info);
  if (query.processes) info.processes = read_processes(api_, handle_->get(), processes);
  if (query.details && !is_instance_) info.links = read_links();  // Last: a sick peer can hang it.
}

void NvmlProbe::read_details(DeviceInfo& info) const {
  if (is_instance_) {
    nvml::Attributes attributes{};
    const auto result = api_.nvmlDeviceGetAttributes_v2(handle_->get(), &attributes);
    info.compute_units = result == nvml::kSuccess
                             ? nonzero(attributes.multiprocessorCount)
                             : explain(api_, "nvmlDeviceGetAttributes_v2", result);
    return;
  }
  info.memory.max_clock_mhz = once_known(
      max_clock_, [&] { return number(NVML_CALL(nvmlDeviceGetMaxClockInfo), nvml::kClockMemory); });
  info.memory.bus_width_bits =
      once_known(bus_width_, [&] { return number(NVML_CALL(nvmlDeviceGetMemoryBusWidth)); });
  int major = 0;
  int minor = 0;
  const auto result = api_.nvmlDeviceGetCudaComputeCapability(handle_->get(), &major, &minor);
  info.arch = result == nvml::kSuccess
                  ? Text(fmt::format("sm_{}{}", major, minor))
                  : explain(api_, "nvmlDeviceGetCudaComputeCapability", result);
  if (identity.pci) info.numa_node = read_numa_node(Tree(), *identity.pci);
}

Reading<std::vector<Link>> NvmlProbe::read_links() const {
  std::vector<Link> links;
  for (const Peer& peer : peers) {
    if (peer.handle == handle_) continue;
    int status = -1;
    const auto result =
        api_.nvmlDeviceGetP2PStatus(handle_->get(), peer.handle->get(), nvml::kP2pNvlink, &status);
    if (result != nvml::kSuccess) return explain(api_, "nvmlDeviceGetP2PStatus", result);
    if (status != nvml::kP2pOk) continue;
    links.push_back({peer.pci, "nvlink", unsupported("NVML tells no bandwidth for a pair")});
  }
  return links;
}

void NvmlProbe::read_sensors(DeviceInfo& info) const {
  nvml::Utilization busy{};
  const auto result = api_.nvmlDeviceGetUtilizationRates(handle_->get(), &busy);
  info.utilization_percent = result == nvml::kSuccess
                                 ? Reading<double>(busy.gpu)
                                 : explain(api_, "nvmlDeviceGetUtilizationRates", result);
  info.temperature_celsius =
      scaled(number(NVML_CALL(nvmlDeviceGetTemperature), nvml::kTemperatureGpu), 1);
  info.power_watts = scaled(number(NVML_CALL(nvmlDeviceGetPowerUsage)), 1e-3);
}

}  // namespace accelscope::nvidia
