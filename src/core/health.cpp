#include "core/health.hpp"

#include <algorithm>

namespace accelscope {

Words throttle::reasons(std::uint64_t bits,
                        std::initializer_list<std::pair<std::uint64_t, const char*>> names) {
  std::vector<std::string> active;
  for (const auto& [mask, name] : names) {
    if ((bits & mask) != 0) active.emplace_back(name);
    bits &= ~mask;
  }
  if (bits != 0) active.emplace_back("other");
  return active;
}

void add_warning(Health& health, std::string reason) {
  std::vector<std::string> reasons = health.reasons.value_or({});
  reasons.push_back(std::move(reason));
  health.reasons = {std::move(reasons), Source::derived};
  if (health.verdict.value_or("") != kFailing) health.verdict = {kWarning, Source::derived};
}

void add_failure(Health& health, std::string reason) {
  std::vector<std::string> reasons = health.reasons.value_or({});
  reasons.insert(reasons.begin(), std::move(reason));
  health.reasons = {std::move(reasons), Source::derived};
  health.verdict = {kFailing, Source::derived};
}

bool is_failing(const DeviceInfo& device) { return device.health.verdict.value_or("") == kFailing; }

bool is_down(const DeviceInfo& device) {
  const Count& free = device.memory.free_bytes;
  const Reason reason = free.unknown().reason;
  return !free && (reason == Reason::device_lost || reason == Reason::timed_out ||
                   reason == Reason::invalid);
}

bool is_down(const BackendStatus& backend) {
  return backend.state == BackendState::failed || backend.state == BackendState::timed_out;
}

std::vector<std::pair<const DeviceInfo*, const Process*>> processes_on(const DeviceInfo& device) {
  std::vector<std::pair<const DeviceInfo*, const Process*>> found;
  const auto gather = [&](const DeviceInfo& place) {
    if (!place.processes) return;
    for (const Process& process : *place.processes) found.emplace_back(&place, &process);
  };
  std::for_each(device.partitions.begin(), device.partitions.end(), gather);
  if (found.empty()) gather(device);
  return found;
}

}  // namespace accelscope
