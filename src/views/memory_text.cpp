#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"
#include "views/cells.hpp"
#include "views/machine_text.hpp"
#include "views/table.hpp"

namespace accelscope::views {
namespace {

constexpr std::size_t kWideTable = 120;  // A pod's name alone can take half of 80 columns.

Cell usage_bar(const MemoryUsage& memory, int width) {
  if (!memory.total_bytes || !memory.free_bytes || *memory.total_bytes == 0) return "";
  const double share = std::clamp(
      1 - static_cast<double>(*memory.free_bytes) / static_cast<double>(*memory.total_bytes), 0.,
      1.);
  std::string bar;
  for (int i = 0; i < width; ++i) bar += i < std::lround(share * width) ? "█" : "░";
  return {fmt::format("{} {:3.0f}%", bar, 100 * share), share >= 0.9   ? "31"
                                                        : share >= 0.7 ? "33"
                                                                       : "32"};
}

// A pool of system memory matters where it dwarfs the device's own, as on an APU.
bool is_main_pool(const Memory& memory, const MemoryModule& module) {
  return !module.on_device && (memory.unified || module.total_bytes.value_or(0) / 8 >
                                                     memory.total_bytes.value_or(UINT64_MAX));
}

std::string notes(const Machine& machine) {
  std::map<std::string, std::vector<std::string>> ids_by_note;
  bool uses_catalog = false;
  for (const DeviceInfo* device : rows_of(machine)) {
    const Memory& memory = device->memory;
    uses_catalog |= memory.total_bytes && memory.total_bytes.source() == Source::catalog;
    const auto note = [&](const std::string& text) { ids_by_note[text].push_back(device->id); };
    if (!memory.free_bytes) note("free is unknown (" + memory.free_bytes.unknown().text() + ")");
    if (is_down(*device) && !whereabouts(*device).empty()) note("is " + whereabouts(*device));
    if (device->held_idle.value_or(false)) note("held but idle");
    if (memory.unified) note("shares the host's memory");
    if (repeats_a_pool(*device)) note("the same memory as " + memory.shared_pool);
    if (device->simulated) note("simulated");
  }
  std::string out;
  if (machine.devices.empty()) out += "No accelerator was found; `accelscope doctor` says why.\n";
  for (const BackendStatus& backend : machine.backends) {
    if (!is_down(backend)) continue;
    out +=
        wrap("", fmt::format("{}: {}: {}", backend.name, to_string(backend.state), backend.detail));
  }
  if (uses_catalog) out += "* from the catalog, not the driver\n";
  for (const auto& [note, ids] : ids_by_note) {
    const std::string who =
        ids.size() <= 4 ? join(ids) : fmt::format("{} and {} more", ids[0], ids.size() - 1);
    out += wrap("", fmt::format("{}: {}", who, note));
  }
  return out.empty() ? out : "\n" + out;
}

}  // namespace

std::string memory_text(const Machine& machine, const MemoryView& view) {
  const std::vector<const DeviceInfo*> rows = rows_of(machine);
  const bool reserves = std::any_of(rows.begin(), rows.end(), [](const DeviceInfo* device) {
    return bool(device->memory.reserved_bytes);
  });
  std::vector<Column> columns{{"DEVICE"},
                              {"NAME", Align::left, true},
                              {"FREE", Align::right},
                              {"USED", Align::right},
                              {"RESERVED", Align::right},
                              {"TOTAL", Align::right},
                              {"USAGE"}};
  constexpr int kReserved = 4;
  if (!reserves) columns.erase(columns.begin() + kReserved);
  Table table(columns);
  const auto add = [&](const std::string& id, std::string name, const MemoryUsage& memory) {
    std::vector<Cell> cells{shorten(printable(id), reserves ? 14 : 24),
                            std::move(name),
                            bytes_cell(memory.free_bytes),
                            bytes_cell(memory.used_bytes),
                            bytes_cell(memory.reserved_bytes),
                            bytes_cell(memory.total_bytes),
                            usage_bar(memory, reserves ? 5 : 8)};
    if (!reserves) cells.erase(cells.begin() + kReserved);
    table.add_row(std::move(cells));
  };
  for (const DeviceInfo* device : rows) {
    add(device->id, short_name(*device), device->memory);
    for (const MemoryModule& module : device->memory.modules) {
      if (!view.modules && !is_main_pool(device->memory, module)) continue;
      add("", "└ " + module.name + (module.on_device ? "" : " (host)"), module);
    }
  }
  return table.render(view.color, 80) +
         (view.processes ? processes_text(machine, view.color) : "") + notes(machine);
}

std::string processes_text(const Machine& machine, bool color) {
  const std::vector<const DeviceInfo*> rows = rows_of(machine);
  const bool with_owners = std::any_of(rows.begin(), rows.end(), [](const DeviceInfo* device) {
    return device->processes && !device->processes->empty() &&
           was_read(device->processes->front().user);
  });
  std::vector<Column> columns{{"DEVICE", Align::left, true},
                              {"PID", Align::right},
                              {"PROCESS", Align::left, true},
                              {"MEMORY", Align::right}};
  if (with_owners) {
    columns.insert(
        columns.end(),
        {{"UTIL", Align::right}, {"USER", Align::left, true}, {"JOB OR POD", Align::left, true}});
  }
  Table table(columns);
  bool any = false;
  std::map<std::string, std::vector<std::string>> ids_by_reason;
  const auto add = [&](const DeviceInfo& device) {
    for (const Process& process : *device.processes) {
      table.add_row({device.id, std::to_string(process.pid),
                     process.command.value_or(process.name.value_or(kUnknown)),
                     bytes_cell(process.memory_bytes), percent_cell(process.utilization_percent),
                     process.user.value_or("?"), workload_of(process)});
      any = true;
    }
    if (device.memory.unattributed_bytes.value_or(0) == 0) return;
    table.add_row({device.id, "", "(unattributed)", bytes_cell(device.memory.unattributed_bytes)});
    any = true;
  };
  for (const DeviceInfo& device : machine.devices) {
    // A partition's processes are its device's too, and are listed once.
    const bool by_partition =
        !device.partitions.empty() &&
        std::all_of(device.partitions.begin(), device.partitions.end(),
                    [](const DeviceInfo& part) { return bool(part.processes); });
    if (by_partition) {
      std::for_each(device.partitions.begin(), device.partitions.end(), add);
    } else if (device.processes) {
      add(device);
    } else {
      ids_by_reason[device.processes.unknown().text()].push_back(device.id);
    }
  }
  std::string out = any                     ? table.render(color, with_owners ? kWideTable : 80)
                    : ids_by_reason.empty() ? "No processes.\n"
                                            : "";
  for (const auto& [reason, ids] : ids_by_reason) {
    out += wrap("", fmt::format("{}: processes are unknown ({})", join(ids), reason));
  }
  return "\n" + out;
}

}  // namespace accelscope::views
