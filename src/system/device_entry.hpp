#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "accelscope/device.hpp"
#include "backends/backend.hpp"
#include "backends/linux/kernel_log.hpp"
#include "catalog/match.hpp"
#include "core/lazy.hpp"

namespace accelscope::detail {

/// What the devices of one discovery share.
struct Environment {
  Tree tree;
  Catalog catalog;
  std::map<std::string, std::string> id_by_pci;
  /// These two pass from one discovery to the next. A replay has no log.
  std::shared_ptr<KernelLog> kernel_log;
  std::shared_ptr<ProcessHistory> process_history = std::make_shared<ProcessHistory>();
};

/// A probe with its id, and the rules that turn its answers into a whole description.
class DeviceEntry {
 public:
  DeviceEntry(std::shared_ptr<const Environment> environment, std::shared_ptr<const Probe> probe,
              const std::string& id, const DeviceEntry* parent = nullptr);

  [[nodiscard]] const DeviceInfo& identity() const noexcept { return identity_; }
  [[nodiscard]] const Probe& probe() const noexcept { return *probe_; }
  [[nodiscard]] const Tree& tree() const noexcept { return environment_->tree; }
  [[nodiscard]] std::shared_ptr<ProcessTable> new_process_table(const Query& query) const {
    return std::make_shared<ProcessTable>(tree(), query, environment_->process_history);
  }
  [[nodiscard]] bool is_partition() const noexcept { return is_partition_; }
  [[nodiscard]] const auto& partitions() const noexcept { return partitions_; }

  [[nodiscard]] DeviceMemoryInfo memory_info() const;

  /// Clock, bus width and modules, which are read until known and then kept.
  [[nodiscard]] Memory fixed_memory() const;

  /// A read has steps, so that a call that hangs in one does not lose those before it.
  [[nodiscard]] DeviceInfo read_memory() const;
  void describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const;

  /// Clocks and health. For a partition they are those of its whole device.
  void examine(const Query& query, DeviceInfo& info) const;

  /// Calls no driver. `why_unread`, if given, is the reason for all that the steps before left out.
  void finish(const Query& query, DeviceInfo& info, const Unknown* why_unread = nullptr) const;

  [[nodiscard]] DeviceInfo read(const Query& query) const;

  /// Parses the part of the catalog that `finish` will need.
  void load_catalog() const;

  /// For a device that gave no answer at all.
  [[nodiscard]] DeviceInfo unread() const;

 private:
  [[nodiscard]] catalog::Match match(const DeviceInfo& info) const;
  [[nodiscard]] bool shares_host_memory(const DeviceInfo& info) const;
  void fill_from_catalog(const Query& query, DeviceInfo& info) const;
  void name_links(DeviceInfo& info) const;

  std::shared_ptr<const Environment> environment_;
  std::shared_ptr<const Probe> probe_;
  std::shared_ptr<const Probe> whole_;  ///< The parent's probe, or else the same one.
  DeviceInfo identity_;
  bool is_partition_;
  std::vector<std::shared_ptr<const DeviceEntry>> partitions_;
  mutable std::atomic<bool> uses_host_figures_ = false;
  Lazy<Memory> fixed_memory_;
  Recent<catalog::Match> match_{Pace::counters};
};

using Entry = std::shared_ptr<const DeviceEntry>;

}  // namespace accelscope::detail
