#include <fmt/core.h>

#include "core/health.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "views/cells.hpp"
#include "views/machine_text.hpp"

namespace accelscope::views {
namespace {

std::vector<std::string> shortfalls(const Machine& machine, const Standard& standard) {
  std::vector<std::string> found;
  for (const BackendStatus& backend : machine.backends) {
    if (!is_down(backend)) continue;
    found.push_back(fmt::format("the {} back end {} ({})", backend.name, to_string(backend.state),
                                backend.detail));
  }
  for (const DeviceInfo& device : machine.devices) {
    const std::string verdict = device.health.verdict.value_or("");
    if (verdict == kFailing) {
      found.push_back(device.id + " is failing");
    } else if (standard.strict && verdict != kHealthy) {
      found.push_back(device.id + (verdict.empty() ? " has no verdict" : " has a warning"));
    }
  }
  if (machine.devices.size() < standard.least_devices) {
    found.push_back(fmt::format("{} of {} expected devices were found", machine.devices.size(),
                                standard.least_devices));
  }
  return found;
}

std::string device_lines(const DeviceInfo& device, bool color) {
  const Health& health = device.health;
  const std::string verdict = health.verdict.value_or(kUnknown);
  const char* style = verdict == kHealthy   ? "32"
                      : verdict == kWarning ? "33"
                      : verdict == kFailing ? "31"
                                            : "2";
  std::string word = fmt::format("{:<7}", shorten(printable(verdict), 7));
  if (color) word = fmt::format("\x1b[{}m{}\x1b[0m", style, word);
  std::string out = fmt::format("{:<9} {}  {}{}\n", shorten(printable(device.id), 22), word,
                                shorten(printable(device.name.value_or("unknown model")), 36),
                                device.simulated ? " (simulated)" : "");
  if (verdict == kHealthy) return out;
  if (!whereabouts(device).empty()) out += wrap("  ", whereabouts(device));
  if (!health.verdict) out += wrap("  - ", health.verdict.unknown().text());
  for (const std::string& reason : health.reasons.value_or({})) out += wrap("  - ", reason);
  return out;
}

}  // namespace

bool is_healthy(const Machine& machine, const Standard& standard) {
  return shortfalls(machine, standard).empty();
}

std::string health_text(const Machine& machine, const Standard& standard, bool color) {
  std::string out;
  bool log_is_closed = false;
  bool any_verdict = false;
  for (const DeviceInfo& device : machine.devices) {
    out += device_lines(device, color);
    any_verdict |= bool(device.health.verdict);
    const auto& events = device.health.events;
    log_is_closed |= !events && events.unknown().reason == Reason::no_permission;
  }
  if (log_is_closed) {
    out +=
        wrap("", "Earlier Xids and resets are unknown: this user may not read the kernel's log.");
  }
  const std::vector<std::string> found = shortfalls(machine, standard);
  if (!found.empty()) return out + wrap("Not healthy: ", join(found, "; ") + ".");
  return out + (any_verdict               ? "Healthy.\n"
                : machine.devices.empty() ? "No accelerator was found.\n"
                                          : "Nothing is known to be failing.\n");
}

}  // namespace accelscope::views
