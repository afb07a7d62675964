#pragma once

#include "backends/backend.hpp"

namespace accelscope {

/// A device as the bus alone shows it: ids, NUMA node, hwmon sensors and DRM clients.
class BusProbe : public Probe {
 public:
  /// `why` is the reason that its memory is unknown.
  BusProbe(Tree tree, const BusDevice& device, Unknown why);

  [[nodiscard]] MemoryUsage usage() const override;
  void describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const override;
  void read_health(const Query& query, Health& health) const override;

 protected:
  /// The device's DRM clients. Where some are hidden, an empty list and any sum are unknown.
  void list_clients(ProcessTable& processes, ProcessTable::Pools pools, DeviceInfo& info) const;
  virtual void list_processes(ProcessTable& processes, DeviceInfo& info) const;

  Tree tree_;
  std::string folder_;  ///< Empty when sysfs does not show the device.

 private:
  Unknown why_;
  bool has_drm_clients_;
  bool lacks_driver_;
};

}  // namespace accelscope
