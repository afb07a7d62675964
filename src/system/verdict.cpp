#include "system/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "core/fields.hpp"
#include "core/health.hpp"

namespace accelscope {
namespace {

// The log keeps an event after a reset has mended it. Lasting damage shows in other readings.
constexpr std::uint64_t kEventCountsForMs = 3'600'000;

struct Xid {
  std::uint64_t code;
  const char* meaning;
};
constexpr Xid kFailingXids[] = {{48, "double-bit ECC error"},
                                {62, "a microcontroller halted"},
                                {64, "bad memory could not be retired"},
                                {74, "NVLink error"},
                                {79, "fallen off the bus"},
                                {95, "uncontained memory error"},
                                {119, "the firmware timed out"},
                                {120, "firmware error"},
                                {140, "unrecovered ECC error"},
                                {143, "the GPU failed to start"}};
// A program's own faults, which NVIDIA's Kubernetes plugin also passes over.
constexpr std::uint64_t kProgramXids[] = {13, 31, 43, 45, 68, 109};

void judge_event(const DeviceEvent& event, std::uint64_t minutes, Health& health) {
  if (event.kind != "xid") {
    const std::string reason = fmt::format("{} {} min ago", event.kind, minutes);
    return (event.kind == "reset" ? add_warning : add_failure)(health, reason);
  }
  for (const auto& [code, meaning] : kFailingXids) {
    if (code != event.code) continue;
    return add_failure(health, fmt::format("Xid {} ({}) {} min ago", code, meaning, minutes));
  }
  if (std::count(std::begin(kProgramXids), std::end(kProgramXids), event.code) != 0) return;
  add_warning(health, fmt::format("Xid {} {} min ago", event.code, minutes));
}

void judge_events(Health& health) {
  const std::uint64_t now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  const std::vector<DeviceEvent> events = health.events.value_or({});
  std::set<std::pair<std::string, std::uint64_t>> seen;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const std::uint64_t age = now - std::min(now, event->unix_time_ms);
    if (age <= kEventCountsForMs && seen.emplace(event->kind, event->code).second) {
      judge_event(*event, age / 60'000, health);
    }
  }
}

void judge_throttling(const std::vector<std::string>& reasons, Health& health) {
  for (const std::string& reason : reasons) {
    if (reason == throttle::kHardwareThermal || reason == throttle::kPowerBrake) {
      add_failure(health, "throttled: " + reason);
    } else if (reason == throttle::kThermal || reason == throttle::kHardwareSlowdown) {
      add_warning(health, "throttled: " + reason);
    }
  }
}

void judge_memory(Health& health) {
  if (health.memory_repair_pending.value_or(false)) {
    add_failure(health, "bad memory awaits repair, which takes a reset");
  }
  if (health.memory_repair_failed.value_or(false)) {
    add_failure(health, "bad memory could not be retired or remapped");
  }
  if (const std::uint64_t errors = health.ecc_uncorrected.value_or(0)) {
    add_failure(health, fmt::format("{} uncorrected ECC error{}", errors, errors == 1 ? "" : "s"));
  }
}

// An idle link drops to a lower generation to save power, so only its width is judged. A card with
// no bridge has every link of the fabric down.
void judge_links(Health& health) {
  if (health.pcie_width && *health.pcie_width < health.pcie_max_width.value_or(0)) {
    add_warning(health, fmt::format("the PCIe link has {} of {} lanes", *health.pcie_width,
                                    *health.pcie_max_width));
  }
  if (const std::uint64_t errors = health.pcie_fatal_errors.value_or(0)) {
    add_warning(health, fmt::format("{} fatal PCIe error{}", errors, errors == 1 ? "" : "s"));
  }
  const std::uint64_t up = health.fabric_links_up.value_or(0);
  const std::uint64_t down = health.fabric_links_down.value_or(0);
  if (up != 0 && down != 0) {
    add_warning(health, fmt::format("{} of {} fabric links down", down, up + down));
  }
}

// Any call may be the first to find that the device has gone.
const Unknown* find_loss(const DeviceInfo& device) {
  const Unknown* loss = is_down(device) ? &device.memory.free_bytes.unknown() : nullptr;
  visit_all(device, [&](Part, const char*, const auto& reading) {
    if (loss == nullptr && !reading && reading.unknown().reason == Reason::device_lost) {
      loss = &reading.unknown();
    }
  });
  return loss;
}

}  // namespace

void judge(DeviceInfo& device, const Unknown* hang) {
  Health& health = device.health;
  judge_links(health);
  judge_throttling(device.throttle_reasons.value_or({}), health);
  judge_events(health);
  judge_memory(health);
  if (health.recovery_action.value_or("none") != "none") {
    add_failure(health, "the driver asks for recovery: " + *health.recovery_action);
  }
  if (const Unknown* loss = hang != nullptr ? hang : find_loss(device)) {
    add_failure(health, loss->text());
  }
  if (health.verdict) return;
  // What only the bus tells of a device does not show that it works.
  const auto tells_memory = [](const DeviceInfo& one) { return bool(one.memory.free_bytes); };
  const bool answers =
      tells_memory(device) || device.utilization_percent || device.clock_mhz ||
      health.ecc_uncorrected ||
      std::any_of(device.partitions.begin(), device.partitions.end(), tells_memory);
  if (answers) {
    health.verdict = {kHealthy, device.simulated ? Source::simulated : Source::derived};
    health.reasons = {std::vector<std::string>(), health.verdict.source()};
  } else {
    health.verdict = device.memory.free_bytes.unknown();
    health.reasons = health.verdict.unknown();
  }
}

}  // namespace accelscope
