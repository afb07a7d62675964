#include "views/machine_csv.hpp"

#include <fmt/core.h>

#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "views/cells.hpp"

namespace accelscope::views {
namespace {

std::string cell(const std::string& text) { return csv_cell(text); }
std::string cell(const std::vector<std::string>& words) { return csv_cell(join(words, "; ")); }
std::string cell(const auto& number) { return fmt::format("{}", number); }
template <class T>
std::string cell(const Reading<T>& reading) {
  return reading ? cell(*reading) : "";
}

// `columns(row, add)` calls `add(name, value)` for each column. A blank row gives the header.
template <class Row, class Columns>
std::string write(const Row& blank, const std::vector<Row>& rows, Columns columns) {
  std::string out;
  columns(blank, [&](const char* name, const auto&) { out.append(name) += ','; });
  out.back() = '\n';
  for (const Row& row : rows) {
    columns(row, [&](const char*, const auto& value) { out.append(cell(value)) += ','; });
    out.back() = '\n';
  }
  return out;
}

auto asked(const Query& query, auto& add) {
  return [query, &add](Part part, const char* name, const auto& reading) {
    if (asks_for(query, part)) add(name, reading);
  };
}

// A row for each item of each device.
template <class Item, class Items, class Columns>
std::string write_items(const Machine& machine, Items items, Columns columns) {
  using Row = std::pair<const DeviceInfo*, Item>;
  std::vector<Row> rows;
  for (const DeviceInfo* device : rows_of(machine)) {
    for (const Item& item : items(*device)) rows.emplace_back(device, item);
  }
  return write(Row(&machine.host, {}), rows, [&](const Row& row, auto add) {
    add("id", row.first->id);
    columns(row.second, add);
    add("simulated", row.first->simulated);
    add("unix_time_ms", machine.unix_time_ms);
  });
}

}  // namespace

std::string devices_csv(const Machine& machine, const Query& query) {
  return write(&machine.host, rows_of(machine), [&](const DeviceInfo* device, auto add) {
    const Memory& memory = device->memory;
    add("id", device->id);
    add("vendor", device->vendor);
    visit_identity_and_sensors(*device, asked(query, add));
    visit_memory(memory, asked(query, add));
    add("unified", memory.unified);
    add("simulated", device->simulated);
    add("total_source",
        std::string(memory.total_bytes ? to_string(memory.total_bytes.source()) : ""));
    add("why_free_unknown", memory.free_bytes ? "" : memory.free_bytes.unknown().text());
    add("unix_time_ms", machine.unix_time_ms);
    visit_operating_state(*device, asked(query, add));
    visit_health(device->health, asked(query, add));
  });
}

std::string modules_csv(const Machine& machine) {
  return write_items<MemoryModule>(
      machine, [](const DeviceInfo& device) { return device.memory.modules; },
      [](const MemoryModule& module, auto& add) {
        add("module", module.name);
        add("on_device", module.on_device);
        visit_figures(module, asked({}, add));
      });
}

std::string processes_csv(const Machine& machine, const Query& query) {
  return write_items<Process>(
      machine, [](const DeviceInfo& device) { return device.processes.value_or({}); },
      [&](const Process& process, auto& add) {
        add("pid", process.pid);
        visit_process(process, asked(query, add));
      });
}

std::string backends_csv(const Machine& machine) {
  return write(BackendStatus(), machine.backends, [](const BackendStatus& backend, auto add) {
    add("name", backend.name);
    add("state", std::string(to_string(backend.state)));
    add("detail", backend.detail);
    add("advice", backend.advice);
  });
}

}  // namespace accelscope::views
