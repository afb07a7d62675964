#include "backends/intel/ze_probe.hpp"

#include <fmt/core.h>

#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"
#include "core/uuid.hpp"

namespace accelscope::intel {
namespace {

Count least(const std::vector<ze::MemoryProperties>& memories,
            std::uint32_t ze::MemoryProperties::*figure) {
  if (memories.empty()) return unsupported("the device has no memory module");
  std::uint32_t value = UINT32_MAX;
  for (const auto& memory : memories) value = std::min(value, memory.*figure);
  return nonzero(value);
}

// Intel's own driver fills in the size of a pointer here, in place of the width.
Count real_width(const Count& bits) {
  if (bits.value_or(0) != 64 && bits.value_or(0) != 32) return nonzero(bits);
  return unsupported("the driver gives the size of a pointer in its place");
}

// Sysman tells only which engines a process has used. The kernel tells for how long.
std::vector<Process> with_utilization(std::vector<Process> processes, const std::string& pci,
                                      ProcessTable& table) {
  if (processes.empty()) return processes;
  std::map<std::uint64_t, Reading<double>> shares;
  for (const Process& client : table.drm_processes(pci, ProcessTable::Pools::device).value_or({})) {
    shares[client.pid] = client.utilization_percent;
  }
  for (Process& process : processes) process.utilization_percent = shares[process.pid];
  return processes;
}

// A working GPU always holds something, so an idle one is what some kernels show the unprivileged.
Unknown hidden_use() {
  return {Reason::no_permission, "the kernel hides memory use from a process without CAP_PERFMON"};
}

}  // namespace

Unknown explain(const char* call, ze::Result result) {
  const bool lacking = result == ze::kUnsupportedFeature || result == ze::kNotAvailable ||
                       result == ze::kUninitialized || result == ze::kDependencyUnavailable;
  const bool lost = result == ze::kDeviceLost || result == ze::kRequiresReset;
  const Reason reason = lacking                                  ? Reason::unsupported
                        : result == ze::kInsufficientPermissions ? Reason::no_permission
                        : lost                                   ? Reason::device_lost
                                                                 : Reason::invalid;
  return {reason, fmt::format("{}: Level Zero error {:#x}", call, result)};
}

ZeProbe::ZeProbe(const ze::Library& api, const CoreDevice& core, ze::Handle sysman,
                 Reading<std::vector<Module>> modules, Count allocatable)
    : api_(api),
      memories_(core.memories),
      sysman_(sysman),
      modules_(std::move(modules)),
      allocatable_(std::move(allocatable)) {
  const ze::DeviceProperties& about = core.properties;
  identity.name = buffer_text(about.name);
  identity.uuid = format_uuid(about.uuid);
  identity.pci_id = pci_id(about.vendorId, about.deviceId);
  identity.runtime_index = core.runtime_index;
  identity.compute_units = nonzero(std::uint64_t{about.numSlices} * about.numSubslicesPerSlice);
  identity.memory.unified = (about.flags & ze::kIntegrated) != 0;
}

MemoryUsage ZeProbe::read_module(const Module& module, bool& looks_idle) const {
  ze::ModuleState state{};
  if (const auto result = api_.zesMemoryGetState(module.handle, &state)) {
    return unknown_usage(explain("zesMemoryGetState", result));
  }
  // Level Zero has deprecated `size`, but older drivers tell no physical size.
  const std::uint64_t physical = module.properties.physicalSize;
  const std::uint64_t total = physical != 0 ? physical : state.size;
  looks_idle = looks_idle && (state.free == state.size || state.free == total);
  return {total, state.free};
}

MemoryUsage ZeProbe::usage() const {
  if (!modules_ || modules_->empty()) {
    MemoryUsage memory = unknown_usage(
        modules_ ? unsupported("Sysman lists no memory module on the device") : modules_.unknown());
    if (!identity.memory.unified && allocatable_) memory.total_bytes = allocatable_;
    return memory;
  }
  std::uint64_t total = 0;
  std::uint64_t free = 0;
  bool looks_idle = true;
  for (const Module& module : *modules_) {
    MemoryUsage one = read_module(module, looks_idle);
    if (!free_and_total(one)) {
      settle(one);
      return {allocatable_ ? allocatable_ : one.free_bytes, one.free_bytes};
    }
    total += *one.total_bytes;
    free += *one.free_bytes;
  }
  if (looks_idle) return {total, hidden_use()};
  return {total, std::min(free, allocatable_.value_or(free))};
}

std::vector<MemoryModule> ZeProbe::modules() const {
  std::vector<MemoryModule> list;
  if (!modules_) return list;
  bool looks_idle = true;
  for (const Module& module : *modules_) {
    list.push_back({{read_module(module, looks_idle)}, fmt::format("module {}", list.size())});
  }
  for (MemoryModule& module : list) {
    if (looks_idle && module.free_bytes) module.free_bytes = hidden_use();
  }
  return list;
}

void ZeProbe::describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const {
  if (query.details) read_details(info);
  if (sysman_ == nullptr) return;
  if (query.sensors) read_sensors(api_, sysman_, info);
  if (query.processes) info.processes = read_processes(api_, sysman_, processes);
  if (query.process_utilization && info.processes && identity.pci) {
    info.processes = with_utilization(*info.processes, *identity.pci, processes);
  }
}

void ZeProbe::read_details(DeviceInfo& info) const {
  info.memory.max_clock_mhz = least(memories_, &ze::MemoryProperties::maxClockRate);
  info.memory.bus_width_bits = real_width(least(memories_, &ze::MemoryProperties::maxBusWidth));
  if (identity.pci) info.numa_node = read_numa_node(Tree(), *identity.pci);
  for (std::size_t i = 0; modules_ && i < modules_->size(); ++i) {
    const Module& module = (*modules_)[i];
    MemoryModule& shown = info.memory.modules[i];
    ze::ModuleBandwidth bandwidth{};
    const auto result = api_.zesMemoryGetBandwidth(module.handle, &bandwidth);
    shown.peak_bytes_per_second = result == ze::kSuccess ? nonzero(bandwidth.maxBandwidth)
                                                         : explain("zesMemoryGetBandwidth", result);
    if (memories_.size() == modules_->size()) {
      shown.max_clock_mhz = nonzero(memories_[i].maxClockRate);
      shown.bus_width_bits = real_width(memories_[i].maxBusWidth);
    }
    // For HBM, Sysman gives the width of one channel whatever the chip.
    if (module.properties.busWidth > 0 && module.properties.type != ze::kHbm) {
      fill_gap(shown.bus_width_bits, Count(module.properties.busWidth));
    }
  }
}

}  // namespace accelscope::intel
