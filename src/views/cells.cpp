#include "views/cells.hpp"

#include <fmt/core.h>

#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace accelscope::views {

std::string bytes_cell(const Count& bytes) {
  if (!bytes) return kUnknown;
  return format_bytes(*bytes) + (bytes.source() == Source::catalog ? "*" : "");
}

std::string format_bandwidth(double bytes_per_second) {
  return bytes_per_second < 999.95e9 ? fmt::format("{:.1f} GB/s", bytes_per_second / 1e9)
                                     : fmt::format("{:.2f} TB/s", bytes_per_second / 1e12);
}

std::string wrap(std::string_view lead, std::string_view text) {
  constexpr std::size_t kWidth = 80;
  std::string out = shorten(printable(lead), kWidth / 2);
  const std::size_t indent = text_width(out);
  const std::size_t room = kWidth - indent;
  const std::string safe = printable(text);
  std::string_view rest = trim(safe);
  // Counts bytes, which errs toward short lines.
  while (rest.size() > room) {
    std::size_t end = rest.substr(0, room + 1).rfind(' ');
    if (end == rest.npos) {
      for (end = room; (rest[end] & 0xC0) == 0x80;) --end;
    }
    out += fmt::format("{}\n{:{}}", rest.substr(0, end), "", indent);
    rest = trim(rest.substr(end));
  }
  return out.append(rest) + '\n';
}

std::string fact_line(std::string_view label, std::string_view value) {
  return wrap(fmt::format("  {:<18} ", label), value);
}

std::string short_name(const DeviceInfo& device, std::size_t room) {
  std::string name = device.name.value_or(kUnknown);
  for (const std::string_view brand : {"NVIDIA ", "AMD ", "Intel(R) ", "Intel ", "Huawei ",
                                       "GeForce ", "Radeon ", "Instinct ", "Data Center GPU "}) {
    if (name.size() > room && name.starts_with(brand)) name.erase(0, brand.size());
  }
  return name;
}

std::string workload_of(const Process& process) {
  constexpr std::size_t kShortId = 12;
  if (process.job) return "job " + *process.job;
  if (process.pod)
    return fmt::format("pod {}/{}", process.pod_namespace.value_or("?"), *process.pod);
  if (process.pod_uid) return "pod " + *process.pod_uid;
  if (!process.container) return {};
  return "container " + (process.container->size() == 64 ? process.container->substr(0, kShortId)
                                                         : *process.container);
}

std::string whereabouts(const DeviceInfo& device) {
  return std::string(trim(device.uuid.value_or("") + (device.pci ? " at " + *device.pci : "")));
}

std::string percent_cell(const Reading<double>& percent) {
  return percent ? fmt::format("{:.0f}%", *percent) : "?";
}

std::vector<const DeviceInfo*> rows_of(const Machine& machine) {
  if (machine.devices.empty()) return {&machine.host};
  std::vector<const DeviceInfo*> rows;
  for (const DeviceInfo& device : machine.devices) {
    rows.push_back(&device);
    for (const DeviceInfo& part : device.partitions) rows.push_back(&part);
  }
  return rows;
}

}  // namespace accelscope::views
