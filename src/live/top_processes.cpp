#include <fmt/core.h>

#include <algorithm>

#include "core/health.hpp"
#include "core/text.hpp"
#include "live/top_screen.hpp"
#include "views/cells.hpp"

namespace accelscope::live {
namespace {

using Use = std::pair<const DeviceInfo*, const Process*>;

bool has(const std::string& wanted, std::initializer_list<std::string> texts) {
  return std::any_of(texts.begin(), texts.end(), [&](const std::string& text) {
    return lowercase(text).find(lowercase(wanted)) != text.npos;
  });
}

void sort(std::vector<Use>& uses, ProcessOrder order) {
  std::stable_sort(uses.begin(), uses.end(), [&](const Use& first, const Use& second) {
    const Process& a = *first.second;
    const Process& b = *second.second;
    if (order.key == 'p') return a.pid < b.pid;
    if (order.key == 'n') return a.name.value_or("") < b.name.value_or("");
    if (order.key == 'u') return a.user.value_or("") < b.user.value_or("");
    if (order.key == 'j') return views::workload_of(a) < views::workload_of(b);
    if (order.key == 'c')
      return a.utilization_percent.value_or(-1) > b.utilization_percent.value_or(-1);
    return order.key == 'm' && a.memory_bytes.value_or(0) > b.memory_bytes.value_or(0);
  });
  if (order.reversed) std::reverse(uses.begin(), uses.end());
}

}  // namespace

bool Filter::finds(const DeviceInfo& device) const {
  return text.empty() ||
         has(text, {device.id, device.name.value_or(""), device.health.verdict.value_or(""),
                    device.held_idle.value_or(false) ? "idle" : ""});
}

bool Filter::finds(const Process& process) const {
  return text.empty() || has(text, {std::to_string(process.pid), process.name.value_or(""),
                                    process.user.value_or(""), process.command.value_or(""),
                                    views::workload_of(process), process.container.value_or("")});
}

std::vector<Line> process_lines(const Machine& machine, const Filter& filter, ProcessOrder order,
                                std::size_t width) {
  std::vector<Use> uses;
  std::map<std::string, std::vector<std::string>> ids_by_reason;
  std::size_t device_width = 8;
  std::size_t workload_width = 12;
  for (const DeviceInfo& device : machine.devices) {
    const std::vector<Use> all = processes_on(device);
    if (all.empty() && !device.processes && !is_down(device)) {
      ids_by_reason[device.processes.unknown().text()].push_back(device.id);
    }
    const bool takes_all = filter.finds(device);
    for (const Use& use : all) {
      if (!takes_all && !filter.finds(*use.second)) continue;
      uses.push_back(use);
      device_width = std::max(device_width, use.first->id.size());
      workload_width = std::max(workload_width, views::workload_of(*use.second).size());
    }
  }
  sort(uses, order);
  workload_width = std::min(workload_width, std::max<std::size_t>(width, 80) / 2 - 18);

  const auto row = [&](const std::string& pid, const std::string& device, const std::string& user,
                       const std::string& workload, const std::string& busy,
                       const std::string& memory, const std::string& name,
                       const std::string& command) {
    return fmt::format("{:>7} {} {} {} {:>6} {:>9} {} {}", pid, fit(device, device_width),
                       fit(user, 8), fit(workload, workload_width), busy, memory, fit(name, 15),
                       printable(command));
  };
  const auto title = [&](const std::string& name, int key) {
    const bool descends = order.reversed != (key == 'm' || key == 'c');
    return key != order.key ? name : name + (descends ? " v" : " ^");
  };
  std::vector<Line> lines{
      {{row(title("PID", 'p'), title("DEVICE", 'd'), title("USER", 'u'), title("JOB OR POD", 'j'),
            title("UTIL", 'c'), title("MEMORY", 'm'), title("NAME", 'n'), "COMMAND"),
        Tone::heading}}};
  for (const auto& [device, process] : uses) {
    lines.push_back(
        {{row(std::to_string(process->pid), device->id, process->user.value_or("?"),
              views::workload_of(*process), views::percent_cell(process->utilization_percent),
              views::bytes_cell(process->memory_bytes), process->name.value_or("?"),
              process->command.value_or("")),
          device->held_idle.value_or(false) ? Tone::warning : Tone::plain}});
  }
  if (uses.empty() && ids_by_reason.empty()) {
    lines.push_back(
        {{filter.text.empty() ? "No process uses a device." : "No process matches.", Tone::faint}});
  }
  for (const auto& [reason, ids] : ids_by_reason) {
    const std::string who =
        ids.size() == 1 ? ids[0] : fmt::format("{} and {} more", ids[0], ids.size() - 1);
    lines.push_back(
        {{printable(fmt::format("{}: processes are unknown ({})", who, reason)), Tone::faint}});
  }
  return lines;
}

}  // namespace accelscope::live
