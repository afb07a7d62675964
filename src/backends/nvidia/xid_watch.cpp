#include <algorithm>
#include <chrono>
#include <map>

#include "backends/linux/kernel_log.hpp"
#include "backends/nvidia/nvml_probe.hpp"
#include "core/deadline.hpp"
#include "drivers/bind.hpp"

namespace accelscope::nvidia {
namespace {

constexpr int kMostEventsAtOnce = 256;

struct Watch {
  unsigned session = 0;
  nvml::EventSet set = nullptr;  ///< Null if it could not be made.
  std::vector<DeviceEvent> events;
};

// A watch outlives its probe, since an Xid is what makes the system look for devices again.
// Guarded by `lock_process_state`, and never destroyed.
Watch& watch_of(const std::string& uuid) {
  static auto* const watches = new std::map<std::string, Watch>;
  return (*watches)[uuid];
}

nvml::EventSet subscribe(const Gpu& gpu) {
  nvml::EventSet set = nullptr;
  const bool works =
      gpu.api.nvmlEventSetCreate(&set) == nvml::kSuccess &&
      gpu.api.nvmlDeviceRegisterEvents(gpu.handle, nvml::kXidEvent, set) == nvml::kSuccess;
  return works ? set : nullptr;
}

// Nothing if there is no watch, or it has only just begun.
std::optional<std::vector<DeviceEvent>> watched_xids(const Gpu& gpu, const std::string& uuid) {
  auto lock = lock_process_state();
  Watch& watch = watch_of(uuid);
  const bool is_new = std::exchange(watch.session, session_number()) != session_number();
  if (is_new) watch.set = nullptr;
  nvml::EventSet set = watch.set;
  lock.unlock();
  if (is_new) {
    set = subscribe(gpu);
    lock.lock();
    watch.set = set;
    lock.unlock();
  }
  if (set == nullptr) return {};
  for (int taken = 0; taken < kMostEventsAtOnce; ++taken) {
    Padded<nvml::EventData> data{};
    if (gpu.api.nvmlEventSetWait_v2(set, &data, 0) != nvml::kSuccess) break;
    const std::uint64_t now =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    lock.lock();
    keep_event(watch.events, {now, "xid", data.eventData, ""});
    lock.unlock();
  }
  lock.lock();
  if (is_new && watch.events.empty()) return {};
  return watch.events;
}

}  // namespace

void add_watched_xids(const Gpu& gpu, const std::string& uuid,
                      Reading<std::vector<DeviceEvent>>& events) {
  const auto watched = watched_xids(gpu, uuid);
  if (!watched) return;
  const std::vector<DeviceEvent> logged = events.value_or({});
  std::vector<DeviceEvent> all = logged;
  for (const DeviceEvent& event : *watched) {
    const auto is_like = [&](const DeviceEvent& other) { return other.code == event.code; };
    if (std::none_of(logged.begin(), logged.end(), is_like)) all.push_back(event);
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.unix_time_ms < b.unix_time_ms; });
  events = std::move(all);
}

}  // namespace accelscope::nvidia
