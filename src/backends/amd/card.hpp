#pragma once

#include <map>

#include "backends/amd/kfd.hpp"
#include "backends/pci/bus_probe.hpp"

namespace accelscope::amd {

/// The PCI address of the card that each KFD GPU node belongs to.
using NodeOwners = std::map<std::uint64_t, std::string>;

class Card final : public BusProbe {
 public:
  /// `nodes` are those of its KFD nodes that this process may read: perhaps none, or not all.
  Card(const Tree& tree, const Catalog& catalog, const BusDevice& device,
       const std::vector<KfdNode>& nodes, std::shared_ptr<const NodeOwners> owners);

  [[nodiscard]] MemoryUsage usage() const override;
  [[nodiscard]] std::vector<MemoryModule> modules() const override;
  void describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const override;
  void read_clocks(DeviceInfo& info) const override;
  void read_health(const Query& query, Health& health) const override;
  [[nodiscard]] bool outdated(const Query& /*query*/) const override {
    return read_layout() != layout_;
  }

 private:
  void list_processes(ProcessTable& processes, DeviceInfo& info) const override;
  [[nodiscard]] Count hwmon_number(const char* name) const;
  [[nodiscard]] MemoryUsage pool(const char* name) const;
  void choose_pool(const Chip* chip);
  [[nodiscard]] MemoryUsage system_pool_usage() const;
  [[nodiscard]] Text sysfs_text(const char* name) const;
  [[nodiscard]] std::string read_layout() const;
  void adopt(const Chip* chip, const std::vector<KfdNode>& nodes);
  [[nodiscard]] Count count_partitions(const Chip* chip, const std::vector<KfdNode>& nodes);
  void add_partition(const KfdNode& node, bool has_own_uuid);
  void read_links(DeviceInfo& info) const;

  std::shared_ptr<const NodeOwners> owners_;
  std::string layout_;
  std::optional<KfdNode> first_node_;
  KfdMemory kfd_memory_;  ///< With the whole card's size.
  std::vector<std::uint64_t> gpu_ids_;
  bool is_apu_ = false;
  Count system_pool_bytes_;  ///< Known where compute allocates from system memory.
  std::string total_file_;
  std::string used_file_;
};

}  // namespace accelscope::amd
