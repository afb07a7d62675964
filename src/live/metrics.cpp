#include "live/metrics.hpp"

#include <fmt/core.h>

#include <map>

#include "accelscope/version.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope::live {
namespace {

// With a comma in front. To Prometheus an empty label is an absent one.
std::string label(std::string_view name, std::string_view value) {
  if (value.empty()) return {};
  std::string text = fmt::format(",{}=\"", name);
  for (const char character : printable(value)) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + '"';
}

// The format wants all series of a metric together.
class Gauges {
 public:
  template <class Number>
  void add(const std::string& name, std::string_view help, std::string_view labels, Number value) {
    std::string& text = families_[name];
    if (text.empty()) {
      text = fmt::format("# HELP accelscope_{0} {1}\n# TYPE accelscope_{0} gauge\n", name, help);
    }
    text += labels.empty() ? fmt::format("accelscope_{} {}\n", name, value)
                           : fmt::format("accelscope_{}{{{}}} {}\n", name, labels.substr(1), value);
  }

  template <class Number>
  void add(const std::string& name, std::string_view help, std::string_view labels,
           const Reading<Number>& reading, double scale = 1) {
    if (reading) add(name, help, labels, static_cast<double>(*reading) * scale);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

void add_memory(Gauges& gauges, const std::string& level, const std::string& labels,
                const Memory& memory) {
  const auto add = [&](const char* part, const char* help, const Count& bytes) {
    gauges.add(fmt::format("{}_memory_{}_bytes", level, part), help, labels, bytes);
  };
  add("total", "All memory: reserved, used and free.", memory.total_bytes);
  add("free", "Memory that can be allocated.", memory.free_bytes);
  add("used", "Memory that is allocated.", memory.used_bytes);
  add("reserved", "Memory that the driver and firmware keep.", memory.reserved_bytes);
  add("unattributed", "Used memory that no listed process holds.", memory.unattributed_bytes);
}

// Partitions have metrics of their own, so that no sum counts a byte twice.
void add_device(Gauges& gauges, const std::string& level, const std::string& labels,
                const DeviceInfo& device) {
  const auto fact = [](const char* name, const Text& text) {
    return label(name, text.value_or(""));
  };
  const Count& index = device.runtime_index;
  const std::string& pool = device.memory.shared_pool;
  gauges.add(level + "_info", "Always 1. The labels describe the hardware.",
             labels + fact("name", device.name) + fact("uuid", device.uuid) +
                 fact("pci", device.pci) + fact("chip", device.chip) + fact("arch", device.arch) +
                 fact("compute_partition", device.compute_partition) +
                 fact("memory_partition", device.memory_partition) +
                 label("runtime_index", index ? std::to_string(*index) : "") +
                 label("unified", device.memory.unified ? "true" : "") + label("shared_pool", pool),
             1);
  gauges.add(level + "_up", "0 if it is lost, hangs, refuses access or answers nonsense.", labels,
             is_sick(device) ? 0 : 1);
  if (!repeats_a_pool(device)) add_memory(gauges, level, labels, device.memory);
  gauges.add(level + "_memory_max_clock_hertz", "The highest memory clock.", labels,
             device.memory.max_clock_mhz, 1e6);
  gauges.add(level + "_memory_peak_bytes_per_second", "The theoretical bandwidth.", labels,
             device.memory.peak_bytes_per_second);
  gauges.add(level + "_utilization_ratio", "The share of time spent working, from 0 to 1.", labels,
             device.utilization_percent, 0.01);
  gauges.add(level + "_temperature_celsius", "The temperature.", labels,
             device.temperature_celsius);
  gauges.add(level + "_power_watts", "The power drawn.", labels, device.power_watts);
  if (device.processes) {
    gauges.add(level + "_processes", "How many processes use it.", labels,
               device.processes->size());
  }
}

}  // namespace

bool is_sick(const DeviceInfo& device) {
  const Count& free = device.memory.free_bytes;
  return !free && free.unknown().reason != Reason::unsupported &&
         free.unknown().reason != Reason::not_read;
}

std::string metrics_text(const Sample& sample) {
  Gauges gauges;
  gauges.add("build_info", "Always 1. The label is the version.", label("version", version()), 1);
  gauges.add("sample_timestamp_seconds", "When the machine was last read.", "",
             std::chrono::duration<double>(sample.time.time_since_epoch()).count());
  gauges.add("sample_duration_seconds", "How long that took.", "", sample.duration.count());
  for (const BackendStatus& backend : sample.machine.backends) {
    const std::string labels = label("backend", backend.name);
    gauges.add("backend_up", "1 if the back end works.", labels,
               backend.state == BackendState::ok ? 1 : 0);
    gauges.add("backend_present", "1 if the back end's driver or hardware is there.", labels,
               backend.state == BackendState::absent ? 0 : 1);
  }
  add_memory(gauges, "host", "", sample.machine.host.memory);
  for (const DeviceInfo& device : sample.machine.devices) {
    const std::string labels = label("device", device.id) + label("vendor", device.vendor) +
                               label("simulated", device.simulated ? "true" : "");
    add_device(gauges, "device", labels, device);
    for (const DeviceInfo& part : device.partitions) {
      add_device(gauges, "partition", labels + label("partition", part.id), part);
    }
  }
  return gauges.text();
}

}  // namespace accelscope::live
