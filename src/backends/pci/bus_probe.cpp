#include "backends/pci/bus_probe.hpp"

#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/usage.hpp"

namespace accelscope {

BusProbe::BusProbe(Tree tree, const BusDevice& device, Unknown why)
    : tree_(std::move(tree)),
      folder_(device.folder),
      why_(std::move(why)),
      // NVIDIA's driver has DRM files but tells nothing in them, which must not read as "idle".
      has_drm_clients_(device.driver != "nvidia" && !device.address.empty() &&
                       (folder_.empty() || folder_.starts_with("sys/class/"))),
      lacks_driver_(device.driver.empty() && folder_.starts_with("sys/bus/")) {
  if (!device.address.empty()) identity.pci = device.address;
  if (!device.id.empty()) identity.pci_id = device.id;
  revision = device.revision;
  subsystem = device.subsystem;
}

MemoryUsage BusProbe::usage() const { return unknown_usage(why_); }

void BusProbe::describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const {
  if (query.details && !folder_.empty())
    fill_gap(info.numa_node, read_numa_node(tree_, "", folder_));
  if (query.sensors && !folder_.empty()) read_hwmon(tree_, folder_, info);
  if (!query.processes) return;
  if (has_drm_clients_) {
    list_processes(processes, info);
  } else {
    info.processes = why_;
  }
}

void BusProbe::list_processes(ProcessTable& processes, DeviceInfo& info) const {
  // A device with a pool of its own is charged only for that pool.
  const bool shares_host = info.memory.unified && info.memory.modules.empty();
  list_clients(processes, shares_host ? ProcessTable::Pools::both : ProcessTable::Pools::device,
               info);
}

void BusProbe::list_clients(ProcessTable& processes, ProcessTable::Pools pools,
                            DeviceInfo& info) const {
  info.processes = processes.drm_processes(*identity.pci, pools);
  const Unknown* why = processes.why_partial();
  if (why == nullptr) return;
  info.memory.unattributed_bytes = *why;
  if (info.processes && info.processes->empty()) info.processes = *why;
}

void BusProbe::read_health(const Query& /*query*/, Health& health) const {
  if (!folder_.empty()) read_pcie_health(tree_, folder_, health);
  // A device of no vendor that we know may need no driver.
  if (lacks_driver_ && identity.vendor != "pci") {
    add_failure(health, "no kernel driver is bound to it");
  }
}

}  // namespace accelscope
