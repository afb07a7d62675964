#include "system/read_devices.hpp"

#include <fmt/core.h>

#include "backends/open_each.hpp"
#include "core/deadline.hpp"
#include "core/health.hpp"
#include "system/rules.hpp"

namespace accelscope::detail {
namespace {

// Shared with a thread that may be abandoned; guarded by `lock_process_state`.
struct Progress {
  std::optional<DeviceInfo> info;
  bool outdated = false;
};

void publish(Progress& progress, DeviceInfo info, bool outdated) {
  const auto lock = lock_process_state();
  progress = {std::move(info), outdated};
}

}  // namespace

DeviceReadings read_devices(const std::vector<Entry>& devices, const Query& query,
                            std::chrono::milliseconds deadline, bool look_for_changes) {
  DeviceReadings readings;
  if (devices.empty()) return readings;
  const auto processes = devices[0]->new_process_table(query);
  std::vector<std::shared_ptr<Progress>> progress;
  std::vector<std::optional<GuardedCall>> calls(devices.size());
  for (const Entry& entry : devices) {
    auto work = [=, mine = progress.emplace_back(std::make_shared<Progress>())] {
      DeviceInfo info = entry->read_memory();
      publish(*mine, info, false);
      entry->describe(query, *processes, info);
      if (query.clocks || query.health) {
        publish(*mine, info, false);
        entry->examine(query, info);
      }
      publish(*mine, std::move(info), look_for_changes && entry->probe().outdated(query));
    };
    if (entry->probe().complete) {
      work();  // No driver stands behind it.
    } else {
      const std::string key =
          fmt::format("read {} {}", entry->identity().id, entry->tree().prefix());
      calls[progress.size() - 1].emplace(key, std::move(work));
    }
  }

  const Deadline end = deadline_in(deadline);
  if (query.details) devices[0]->load_catalog();  // While the drivers work.
  const Unknown late = no_answer(deadline);
  readings.devices.reserve(devices.size());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const bool answered = !calls[i] || calls[i]->wait(end);
    auto lock = lock_process_state();
    Progress result = std::move(*progress[i]);
    lock.unlock();
    DeviceInfo& info =
        readings.devices.emplace_back(result.info ? std::move(*result.info) : devices[i]->unread());
    devices[i]->finish(query, info, answered ? nullptr : &late);
    log_sources(info);
    const bool was_refused = !info.pci && info.pci.unknown().reason == Reason::no_permission;
    readings.outdated |= result.outdated;
    readings.needs_discovery |= !answered || is_down(info) || was_refused;
  }
  return readings;
}

}  // namespace accelscope::detail
