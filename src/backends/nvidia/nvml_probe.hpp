#pragma once

#include <map>

#include "backends/backend.hpp"
#include "backends/nvidia/calls.hpp"
#include "backends/nvidia/session.hpp"
#include "core/recent.hpp"

namespace accelscope::nvidia {

/// A GPU or a MIG instance.
class NvmlProbe final : public Probe {
 public:
  struct Peer {
    std::shared_ptr<const LastingHandle> handle;
    std::string pci;
  };

  /// `parent` is the GPU of a MIG instance.
  NvmlProbe(const nvml::Library& api, nvml::Handle handle, const NvmlProbe* parent = nullptr);

  [[nodiscard]] MemoryUsage usage() const override;
  void describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const override;
  void read_clocks(DeviceInfo& info) const override;
  void read_health(const Query& query, Health& health) const override;
  [[nodiscard]] bool outdated(const Query& query) const override;

  [[nodiscard]] const auto& lasting_handle() const { return handle_; }
  std::vector<Peer> peers;

 private:
  struct Instance {
    unsigned index;
    nvml::Handle handle;
    std::string uuid;
    bool operator==(const Instance& other) const {
      return index == other.index && uuid == other.uuid;
    }
  };
  struct Traits {
    Text arch;
    Text compute_mode;
    Count numa_node;
  };
  struct Mig {
    bool enabled = false;
    std::vector<Instance> instances;
    bool operator==(const Mig&) const = default;
  };

  [[nodiscard]] Gpu gpu() const { return {api_, handle_->get()}; }
  void read_process_utilization(const Query& query, ProcessTable& table, DeviceInfo& info) const;
  void read_pcie(Health& health) const;
  void read_pci();
  [[nodiscard]] Mig read_mig() const;
  void read_details(const Query& query, DeviceInfo& info) const;
  [[nodiscard]] Traits read_traits() const;
  void read_sensors(DeviceInfo& info) const;
  [[nodiscard]] Reading<std::vector<Link>> read_links() const;

  const nvml::Library& api_;
  std::shared_ptr<const LastingHandle> handle_;
  bool is_instance_;
  Mig mig_;
  LastingCount max_clock_;
  LastingCount max_memory_clock_;
  LastingCount bus_width_;
  LastingCount max_pcie_generation_;
  LastingCount max_pcie_width_;
  // On an H100 the energy takes 4 ms of processor time, and the processes' samples 3 ms.
  Recent<Mig> mig_now_{Pace::state};
  Recent<Traits> traits_{Pace::state};
  Recent<Health> state_{Pace::state};
  Recent<std::map<std::uint64_t, Reading<double>>> process_shares_{Pace::state};
  Recent<Health> counters_{Pace::counters};
  Recent<Reading<std::vector<Link>>> links_{Pace::counters};
};

[[nodiscard]] Reading<std::vector<Process>> read_processes(const Gpu& gpu, ProcessTable& table);

/// Adds the Xid errors since this process first asked about the GPU, where the kernel's log did not
/// give them. That needs no privilege, but an event's time is only when it was noticed.
void add_watched_xids(const Gpu& gpu, const std::string& uuid,
                      Reading<std::vector<DeviceEvent>>& events);

}  // namespace accelscope::nvidia
