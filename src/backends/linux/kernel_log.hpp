#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/health.hpp"
#include "backends/linux/tree.hpp"

namespace accelscope {

struct LoggedEvent {
  std::string pci;
  DeviceEvent event;
};

/// The event in one record of /dev/kmsg, if the kernel wrote it about an accelerator.
[[nodiscard]] std::optional<LoggedEvent> parse_kernel_record(std::string_view record,
                                                             std::uint64_t boot_unix_ms);

/// Appends an event, and bounds the list by dropping the oldest of the most repeated kind, so that
/// a flood of one error does not hide another.
void keep_event(std::vector<DeviceEvent>& events, DeviceEvent event);

/// Follows the kernel's log, so that each record is read once. Thread-safe.
class KernelLog {
 public:
  explicit KernelLog(Tree tree) : tree_(std::move(tree)) {}
  KernelLog(const KernelLog&) = delete;
  KernelLog& operator=(const KernelLog&) = delete;
  ~KernelLog();

  [[nodiscard]] Reading<std::vector<DeviceEvent>> events_of(const std::string& pci);

 private:
  void read_new_records();

  Tree tree_;
  int file_ = -1;
  pid_t opener_ = 0;
  std::string unfinished_line_;
  std::map<std::string, std::vector<DeviceEvent>> events_;
};

}  // namespace accelscope
