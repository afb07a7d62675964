#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "accelscope/machine.hpp"
#include "backends/linux/fdinfo.hpp"
#include "backends/linux/owners.hpp"
#include "core/recent.hpp"

namespace accelscope {

/// A DRM client, by its device's address and its id.
using ClientKey = std::pair<std::string, std::uint64_t>;

/// What one look at the processes leaves for the next.
struct ProcessHistory {
  /// The totals from which rates are taken. Guarded by `lock_process_state`.
  std::shared_ptr<const std::map<ClientKey, EngineTimes>> engines;
  Recent<Owners> owners{Pace::state};
};

/// The processes of one moment. /proc is scanned once, however many devices ask. Thread-safe.
class ProcessTable {
 public:
  ProcessTable(Tree tree, const Query& query, std::shared_ptr<ProcessHistory> history);

  /// Which of a client's memory is the device's.
  enum class Pools { device, system, both };

  /// The DRM clients of a device that this user may see, each counted once however many
  /// descriptors share it.
  [[nodiscard]] Reading<std::vector<Process>> drm_processes(const std::string& pci, Pools pools);

  /// Why that list may lack some processes, or null if it is whole.
  [[nodiscard]] const Unknown* why_partial();

  /// For an id that a driver gave. In a container it may be the host's, and stays unnamed.
  [[nodiscard]] Process driver_process(std::uint64_t pid, Count memory_bytes);

  /// Whether a driver's process ids are those of our /proc.
  [[nodiscard]] bool has_host_ids();

 private:
  struct Holder {
    DrmClient client;
    std::uint64_t pid;
    std::string file;
    Reading<double> busy_percent;
  };

  [[nodiscard]] Process local_process(std::uint64_t pid, Count memory_bytes) const;
  [[nodiscard]] bool only_keeps_descriptors(std::uint64_t pid) const;
  void scan();
  void scan_process(std::uint64_t pid, std::map<ClientKey, std::size_t>& places);
  void measure_engines();

  Tree tree_;
  Query query_;
  std::shared_ptr<ProcessHistory> history_;
  std::once_flag scanned_;
  bool has_processes_ = false;
  std::optional<Unknown> why_partial_;
  std::vector<Holder> holders_;
  std::once_flag namespace_read_;
  bool has_host_ids_ = false;
  std::shared_ptr<const Owners> owners_;
};

}  // namespace accelscope
