#include <fmt/core.h>

#include <ctime>
#include <map>

#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "views/cells.hpp"
#include "views/machine_text.hpp"
#include "views/table.hpp"

namespace accelscope::views {
namespace {

// One device's facts. The unknown ones come last, grouped by reason.
class Facts {
 public:
  template <class T, class Format>
  void add(const char* label, const Reading<T>& reading, Format format) {
    if (!reading) return labels_by_reason_[reading.unknown().text()].push_back(lowercase(label));
    const bool plain = reading.source() == Source::driver;
    line(label,
         format(*reading) + (plain ? "" : fmt::format(" ({})", to_string(reading.source()))));
  }

  template <class T>
  void add(const char* label, const Reading<T>& reading, const char* unit = "") {
    add(label, reading, [&](const T& value) {
      if constexpr (std::is_floating_point_v<T>) {
        return fmt::format("{:.1f}{}", value, unit);
      } else {
        return fmt::format("{}{}", value, unit);
      }
    });
  }

  void line(std::string_view label, std::string_view text) { out_ += fact_line(label, text); }

  [[nodiscard]] std::string finish() {
    const char* label = "Unknown";
    for (const auto& [reason, labels] : labels_by_reason_) {
      line(std::exchange(label, ""), fmt::format("{} ({})", join(labels), reason));
    }
    return std::move(out_);
  }

 private:
  std::string out_;
  std::map<std::string, std::vector<std::string>> labels_by_reason_;
};

std::string heading(const DeviceInfo& device, bool color) {
  const std::string text = shorten(
      printable(trim(fmt::format("{}{}  {}", device.id, device.simulated ? " (simulated)" : "",
                                 device.name.value_or("")))),
      80);
  return color ? "\x1b[1m" + text + "\x1b[0m\n" : text + "\n";
}

std::string count_cell(const Count& count) { return count ? std::to_string(*count) : kUnknown; }

std::string module_summary(const MemoryModule& module) {
  std::string text =
      fmt::format("{}{}: {} used of {}", module.name, module.on_device ? "" : " (system memory)",
                  bytes_cell(module.used_bytes), bytes_cell(module.total_bytes));
  if (module.max_clock_mhz) text += fmt::format(", {} MHz", *module.max_clock_mhz);
  if (module.bus_width_bits) text += fmt::format(", {} bits", *module.bus_width_bits);
  return text;
}

void add_memory(const Memory& memory, Facts& facts) {
  facts.add("Total memory", memory.total_bytes, format_bytes);
  facts.add("Free memory", memory.free_bytes, format_bytes);
  facts.add("Used memory", memory.used_bytes, format_bytes);
  facts.add("Reserved memory", memory.reserved_bytes, format_bytes);
  if (memory.unified) facts.line("Unified", "shares the host's memory");
  facts.add("Memory type", memory.type);
  facts.add("Max memory clock", memory.max_clock_mhz, " MHz");
  facts.add("Bus width", memory.bus_width_bits, " bits");
  facts.add("Peak bandwidth", memory.peak_bytes_per_second, format_bandwidth);
  for (const MemoryModule& module : memory.modules) facts.line("Module", module_summary(module));
}

std::string links_summary(const std::vector<Link>& links) {
  std::map<std::string, std::vector<std::string>> peers_by_kind;
  for (const Link& link : links) {
    const std::string rate =
        link.bytes_per_second ? " at " + format_bandwidth(*link.bytes_per_second) : "";
    peers_by_kind[link.type + rate].push_back(link.peer);
  }
  std::vector<std::string> kinds;
  kinds.reserve(peers_by_kind.size());
  for (const auto& [kind, peers] : peers_by_kind) kinds.push_back(kind + " to " + join(peers));
  return kinds.empty() ? "none" : join(kinds, "; ");
}

std::string words_or_none(const std::vector<std::string>& words) {
  return words.empty() ? "none" : join(words, "; ");
}

std::string event_summary(const DeviceEvent& event) {
  const auto seconds = static_cast<std::time_t>(event.unix_time_ms / 1000);
  std::tm parts{};
  char time[64] = "";
  if (gmtime_r(&seconds, &parts) != nullptr) std::strftime(time, sizeof time, "%F %T UTC", &parts);
  return fmt::format("{}  {} {}", time,
                     event.kind == "xid" ? fmt::format("Xid {}", event.code) : event.kind,
                     event.text);
}

void add_health(const DeviceInfo& device, Facts& facts) {
  const Health& health = device.health;
  const auto yes_or_no = [](bool yes) { return std::string(yes ? "yes" : "no"); };
  const auto rate = [](std::uint64_t bytes) { return format_bytes(bytes) + "/s"; };
  facts.add("Health", health.verdict);
  for (const std::string& reason : health.reasons.value_or({})) facts.line("Reason", reason);
  facts.add("Recovery action", health.recovery_action);
  facts.add("Clock", device.clock_mhz, " MHz");
  facts.add("Max clock", device.max_clock_mhz, " MHz");
  facts.add("Memory clock", device.memory_clock_mhz, " MHz");
  facts.add("Throttled by", device.throttle_reasons, words_or_none);
  facts.add("Power limit", health.power_limit_watts, " W");
  facts.add("Energy", health.energy_joules, " J");
  facts.add("Memory temperature", health.memory_temperature_celsius, " °C");
  facts.add("Memory busy", health.memory_utilization_percent, "%");
  facts.add("Encoder busy", health.encoder_utilization_percent, "%");
  facts.add("Decoder busy", health.decoder_utilization_percent, "%");
  facts.add("ECC corrected", health.ecc_corrected);
  facts.add("ECC uncorrected", health.ecc_uncorrected);
  facts.add("Corrected, ever", health.ecc_corrected_lifetime);
  facts.add("Uncorrected, ever", health.ecc_uncorrected_lifetime);
  facts.add("Retired pages", health.retired_pages);
  facts.add("Rows, corrected", health.remapped_rows_corrected, " remapped");
  facts.add("Rows, uncorrected", health.remapped_rows_uncorrected, " remapped");
  facts.add("Repair pending", health.memory_repair_pending, yes_or_no);
  facts.add("Repair failed", health.memory_repair_failed, yes_or_no);
  facts.add("PCIe generation", health.pcie_generation);
  facts.add("PCIe max gen.", health.pcie_max_generation);
  facts.add("PCIe width", health.pcie_width, " lanes");
  facts.add("PCIe max width", health.pcie_max_width, " lanes");
  facts.add("PCIe sent", health.pcie_sent_bytes_per_second, rate);
  facts.add("PCIe received", health.pcie_received_bytes_per_second, rate);
  facts.add("PCIe replays", health.pcie_replays);
  facts.add("PCIe corrected", health.pcie_corrected_errors);
  facts.add("PCIe fatal errors", health.pcie_fatal_errors);
  facts.add("Fabric links up", health.fabric_links_up);
  facts.add("Fabric links down", health.fabric_links_down);
  facts.add("Fabric sent", health.fabric_sent_bytes, format_bytes);
  facts.add("Fabric received", health.fabric_received_bytes, format_bytes);
  facts.add("Fabric errors", health.fabric_errors);
  facts.add("Events", health.events, [](const auto& all) { return std::to_string(all.size()); });
  for (const DeviceEvent& event : health.events.value_or({})) facts.line("", event_summary(event));
}

std::string device_text(const DeviceInfo& device, bool color) {
  Facts facts;
  facts.add("Chip", device.chip);
  facts.add("Architecture", device.arch);
  facts.add("PCI address", device.pci);
  facts.add("PCI id", device.pci_id);
  facts.add("UUID", device.uuid);
  facts.add("Driver", device.driver_version);
  facts.add("Compute mode", device.compute_mode);
  facts.add("NUMA node", device.numa_node);
  facts.add("Compute units", device.compute_units);
  facts.add("Dies", device.dies);
  facts.add("Compute partition", device.compute_partition);
  facts.add("Memory partition", device.memory_partition);
  add_memory(device.memory, facts);
  facts.add("Utilisation", device.utilization_percent, "%");
  if (device.held_idle.value_or(false)) facts.line("", "held but idle");
  facts.add("Temperature", device.temperature_celsius, " °C");
  facts.add("Power", device.power_watts, " W");
  facts.add("Links", device.links, links_summary);
  if (was_read(device.health.verdict)) add_health(device, facts);
  for (const DeviceInfo& part : device.partitions) {
    facts.line(part.id,
               fmt::format("units {}, dies {}, total {}, free {}", count_cell(part.compute_units),
                           count_cell(part.dies), bytes_cell(part.memory.total_bytes),
                           bytes_cell(part.memory.free_bytes)));
  }
  return "\n" + heading(device, color) + facts.finish();
}

}  // namespace

std::string info_text(const Machine& machine, bool color) {
  Facts host;
  host.add("Total memory", machine.host.memory.total_bytes, format_bytes);
  host.add("Free memory", machine.host.memory.free_bytes, format_bytes);
  for (const NumaNode& node : machine.numa_nodes) {
    host.line(
        fmt::format("NUMA node {}", node.index),
        fmt::format("{}, CPUs {}", bytes_cell(node.total_bytes), node.cpus.value_or(kUnknown)));
  }
  for (const BackendStatus& backend : machine.backends) {
    if (backend.state == BackendState::absent) continue;
    host.line(backend.name, fmt::format("{}: {}", to_string(backend.state), backend.detail));
  }
  std::string out = heading(machine.host, color) + host.finish();
  if (machine.devices.empty())
    return out + "\nNo accelerator was found; `accelscope doctor` says why.\n";
  for (const DeviceInfo& device : machine.devices) {
    if (device.id != machine.host.id) out += device_text(device, color);
  }
  return out + processes_text(machine, color);
}

std::string doctor_text(const Machine& machine, bool color) {
  std::string out;
  for (const BackendStatus& backend : machine.backends) {
    const char* style = backend.state == BackendState::ok       ? "32"
                        : backend.state == BackendState::absent ? "2"
                                                                : "31";
    const std::string title =
        fmt::format("{}: {}", shorten(printable(backend.name), 40), to_string(backend.state));
    out += color ? fmt::format("\x1b[{}m{}\x1b[0m\n", style, title) : title + "\n";
    out += wrap("  ", backend.detail);
    if (!backend.advice.empty()) out += wrap("  ", backend.advice);
  }
  out += "\n";
  const auto report = [&](const DeviceInfo& device) {
    const Count& free = device.memory.free_bytes;
    out += wrap(device.id + ": ",
                device.name.value_or("unnamed") + (device.simulated ? " (simulated)" : "") +
                    (free ? ": ok" : ": free memory is unknown (" + free.unknown().text() + ")"));
    if (is_down(device) && !whereabouts(device).empty()) out += wrap("  ", whereabouts(device));
  };
  report(machine.host);
  for (const DeviceInfo& device : machine.devices) report(device);
  return out;
}

}  // namespace accelscope::views
