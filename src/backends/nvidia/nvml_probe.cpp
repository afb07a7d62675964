#include "backends/nvidia/nvml_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"
#include "drivers/bind.hpp"

namespace accelscope::nvidia {
namespace {

constexpr unsigned kMaxInstances = 64;

Text compute_mode_name(const Count& mode) {
  if (!mode) return mode.unknown();
  if (*mode == nvml::kComputeShared) return {"shared"};
  return {*mode == nvml::kComputeProhibited ? "prohibited" : "exclusive"};
}

}  // namespace

NvmlProbe::NvmlProbe(const nvml::Library& api, nvml::Handle handle, const NvmlProbe* parent)
    : api_(api), is_instance_(parent != nullptr) {
  transfers_per_clock = 2;  // NVML's memory clock is half the data rate, for every memory type.
  identity.name = Gpu{api, handle}.text(NVML_CALL(nvmlDeviceGetName));
  identity.uuid = Gpu{api, handle}.text(NVML_CALL(nvmlDeviceGetUUID));
  handle_ = std::make_shared<LastingHandle>(api, handle, identity.uuid.value_or(""));
  if (parent != nullptr) {
    identity.pci = parent->identity.pci;
    identity.pci_id = parent->identity.pci_id;
    pool = gpu().number(NVML_CALL(nvmlDeviceGetGpuInstanceId));
    const Count own = gpu().number(NVML_CALL(nvmlDeviceGetComputeInstanceId));
    if (parent->identity.uuid && pool && own) {
      older_uuid = fmt::format("MIG-{}/{}/{}", *parent->identity.uuid, *pool, *own);
    }
    return;
  }
  // Every Jetson whose kernel driver is nvgpu shares the host's memory, listed or not.
  identity.memory.unified = identity.name.value_or("").ends_with("(nvgpu)");
  read_pci();
  mig_ = read_mig();
  identity.compute_partition = mig_.enabled ? Text("MIG") : unsupported("MIG is not enabled");
  for (const Instance& instance : mig_.instances) {
    partitions.push_back(std::make_shared<NvmlProbe>(api, instance.handle, this));
    partitions.back()->partition_index = instance.index;
  }
}

void NvmlProbe::read_pci() {
  Padded<nvml::PciInfo> pci{};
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
  const std::uint64_t slots = gpu().number(NVML_CALL(nvmlDeviceGetMaxMigDeviceCount)).value_or(0);
  for (unsigned index = 0; index < slots && index < kMaxInstances; ++index) {
    nvml::Handle instance = nullptr;
    if (api_.nvmlDeviceGetMigDeviceHandleByIndex(handle_->get(), index, &instance) ==
        nvml::kSuccess) {
      mig.instances.push_back(
          {index, instance, Gpu{api_, instance}.text(NVML_CALL(nvmlDeviceGetUUID)).value_or("")});
    }
  }
  return mig;
}

bool NvmlProbe::outdated(const Query& query) const {
  return !is_instance_ && *mig_now_.get(query, [&] { return read_mig(); }) != mig_;
}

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
  if (query.details) read_details(query, info);
  if (query.sensors && !is_instance_) read_sensors(info);
  if (query.processes) info.processes = read_processes(gpu(), processes);
  if (query.process_utilization) read_process_utilization(query, processes, info);
  // Last: a sick peer can hang it.
  if (query.details && !is_instance_) info.links = *links_.get(query, [&] { return read_links(); });
}

void NvmlProbe::read_details(const Query& query, DeviceInfo& info) const {
  if (is_instance_) {
    Padded<nvml::Attributes> attributes{};
    const auto result = api_.nvmlDeviceGetAttributes_v2(handle_->get(), &attributes);
    info.compute_units = result == nvml::kSuccess
                             ? nonzero(attributes.multiprocessorCount)
                             : explain(api_, "nvmlDeviceGetAttributes_v2", result);
    return;
  }
  info.memory.max_clock_mhz = max_memory_clock_.get(
      [&] { return gpu().number(NVML_CALL(nvmlDeviceGetMaxClockInfo), nvml::kClockMemory); });
  info.memory.bus_width_bits =
      bus_width_.get([&] { return gpu().number(NVML_CALL(nvmlDeviceGetMemoryBusWidth)); });
  const auto traits = traits_.get(query, [&] { return read_traits(); });
  info.arch = traits->arch;
  info.compute_mode = traits->compute_mode;
  info.numa_node = traits->numa_node;
}

NvmlProbe::Traits NvmlProbe::read_traits() const {
  int major = 0;
  const Count minor = gpu().number<int>(NVML_CALL(nvmlDeviceGetCudaComputeCapability), &major);
  return {minor ? Text(fmt::format("sm_{}{}", major, *minor)) : minor.unknown(),
          compute_mode_name(gpu().number<int>(NVML_CALL(nvmlDeviceGetComputeMode))),
          identity.pci ? read_numa_node(Tree(), *identity.pci) : Count()};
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
  Padded<nvml::Utilization> busy{};
  const auto result = api_.nvmlDeviceGetUtilizationRates(handle_->get(), &busy);
  info.utilization_percent = result == nvml::kSuccess
                                 ? Reading<double>(busy.gpu)
                                 : explain(api_, "nvmlDeviceGetUtilizationRates", result);
  info.temperature_celsius =
      scaled(gpu().number(NVML_CALL(nvmlDeviceGetTemperature), nvml::kTemperatureGpu), 1);
  info.power_watts = scaled(gpu().number(NVML_CALL(nvmlDeviceGetPowerUsage)), 1e-3);
}

}  // namespace accelscope::nvidia
