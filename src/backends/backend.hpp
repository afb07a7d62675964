#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "accelscope/machine.hpp"
#include "backends/linux/pci.hpp"
#include "backends/linux/processes.hpp"

namespace accelscope {

/// One device or partition, as its driver tells of it. It never changes once discovery ends, so
/// any thread may call it. The system checks its figures and fills their gaps from the catalog.
class Probe {
 public:
  virtual ~Probe() = default;

  /// The hot path: one driver call and no allocation. Free or used may be left for `settle`.
  [[nodiscard]] virtual MemoryUsage usage() const = 0;

  /// Needed only where there is more to tell than one module of the device's size.
  [[nodiscard]] virtual std::vector<MemoryModule> modules() const { return {}; }

  /// Fills what the query asks for, in an `info` that already holds identity and memory use.
  /// A link's peer is given as a PCI address.
  virtual void describe(const Query& /*query*/, ProcessTable& /*processes*/,
                        DeviceInfo& /*info*/) const {}

  /// Only a whole device is asked for these two. It may add the driver's own reasons to the
  /// verdict, and leaves the rules that hold for every vendor to the system.
  virtual void read_clocks(DeviceInfo& /*info*/) const {}
  virtual void read_health(const Query& /*query*/, Health& /*health*/) const {}

  /// Whether the partitions have changed since discovery.
  [[nodiscard]] virtual bool outdated(const Query& /*query*/) const { return false; }

  DeviceInfo identity;  ///< What discovery learned. An empty id is numbered by the system.
  std::string revision;
  std::string subsystem;
  std::string older_uuid;                 ///< Another name that the runtime takes for it.
  std::uint64_t transfers_per_clock = 0;  ///< Set where the driver's clock has a fixed meaning.
  bool complete = false;                  ///< Its answers are final: the catalog adds nothing.
  bool uses_system_pool = false;          ///< Its figures are those of a pool of system memory.
  std::uint64_t partition_index = 0;
  Count pool;  ///< Partitions of one device that have the same number share their memory.
  std::vector<std::shared_ptr<Probe>> partitions;
};

/// What back ends share during one discovery.
class Surroundings {
 public:
  Surroundings(Tree files, Catalog chips, std::chrono::milliseconds limit)
      : tree(std::move(files)), catalog(std::move(chips)), deadline(limit) {}

  [[nodiscard]] const std::vector<BusDevice>& bus() const {
    std::call_once(scanned_, [this] { bus_ = scan_bus(tree); });
    return bus_;
  }

  const Tree tree;
  const Catalog catalog;
  const std::chrono::milliseconds deadline;  ///< For one device.

 private:
  mutable std::once_flag scanned_;
  mutable std::vector<BusDevice> bus_;
};

struct Discovery {
  BackendStatus status;
  std::vector<std::shared_ptr<Probe>> probes;
  Reason reason = Reason::unsupported;  ///< Why devices on the bus go unread, if they do.

  [[nodiscard]] static Discovery absent(std::string detail, std::string advice = {}) {
    return {{"", BackendState::absent, std::move(detail), std::move(advice)}};
  }
  [[nodiscard]] static Discovery failed(const Unknown& why, std::string advice) {
    return {{"", BackendState::failed, why.detail, std::move(advice)}, {}, why.reason};
  }
  [[nodiscard]] static Discovery found(std::string detail) {
    return {{"", BackendState::ok, std::move(detail)}};
  }
};

struct Backend {
  const char* name;        ///< Also the vendor in ids, and the name of its catalog file.
  const char* pci_vendor;  ///< Its devices on the bus get its name even when it cannot read them.
  const char* kernel_drivers;  ///< Those that it can read through, between spaces; null for any.
  const char* library;         ///< What it loads, if anything; it is then skipped for a capture.
  Discovery (*discover)(const Surroundings&);
  void (*prepare)() = nullptr;  ///< Runs on the caller's thread, before any discovery starts.
};

[[nodiscard]] std::span<const Backend> backends();

}  // namespace accelscope
