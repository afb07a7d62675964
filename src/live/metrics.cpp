#include "live/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "accelscope/version.hpp"
#include "core/health.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope::live {
namespace {

constexpr std::size_t kMostOwners = 16;  // For each device.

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
class Metrics {
 public:
  template <class Number>
  void add(const std::string& name, std::string_view help, std::string_view labels, Number value) {
    std::string& text = families_[name];
    if (text.empty()) {
      text = fmt::format("# HELP accelscope_{0} {1}\n# TYPE accelscope_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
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

void add_memory(Metrics& metrics, const std::string& level, const std::string& labels,
                const Memory& memory) {
  const auto add = [&](const char* part, const char* help, const Count& bytes) {
    metrics.add(fmt::format("{}_memory_{}_bytes", level, part), help, labels, bytes);
  };
  add("total", "All memory: reserved, used and free.", memory.total_bytes);
  add("free", "Memory that can be allocated.", memory.free_bytes);
  add("used", "Memory that is allocated.", memory.used_bytes);
  add("reserved", "Memory that the driver and firmware keep.", memory.reserved_bytes);
  add("unattributed", "Used memory that no listed process holds.", memory.unattributed_bytes);
}

// Partitions have metrics of their own, so that no sum counts a byte twice.
void add_device(Metrics& metrics, const std::string& level, const std::string& labels,
                const DeviceInfo& device) {
  const auto fact = [](const char* name, const Text& text) {
    return label(name, text.value_or(""));
  };
  const Count& index = device.runtime_index;
  const std::string& pool = device.memory.shared_pool;
  metrics.add(level + "_info", "Always 1. The labels describe the hardware.",
              labels + fact("name", device.name) + fact("uuid", device.uuid) +
                  fact("pci", device.pci) + fact("chip", device.chip) + fact("arch", device.arch) +
                  fact("compute_partition", device.compute_partition) +
                  fact("memory_partition", device.memory_partition) +
                  label("runtime_index", index ? std::to_string(*index) : "") +
                  label("unified", device.memory.unified ? "true" : "") +
                  label("shared_pool", pool) + fact("driver_version", device.driver_version) +
                  fact("compute_mode", device.compute_mode),
              1);
  metrics.add(level + "_up", "0 if it is lost, hangs or answers nonsense.", labels,
              is_down(device) ? 0 : 1);
  if (!repeats_a_pool(device)) add_memory(metrics, level, labels, device.memory);
  metrics.add(level + "_memory_max_clock_hertz", "The highest memory clock.", labels,
              device.memory.max_clock_mhz, 1e6);
  metrics.add(level + "_memory_peak_bytes_per_second", "The theoretical bandwidth.", labels,
              device.memory.peak_bytes_per_second);
  metrics.add(level + "_utilization_ratio", "The share of time spent working, from 0 to 1.", labels,
              device.utilization_percent, 0.01);
  metrics.add(level + "_temperature_celsius", "The temperature.", labels,
              device.temperature_celsius);
  metrics.add(level + "_power_watts", "The power drawn.", labels, device.power_watts);
  metrics.add(level + "_held_idle", "1 if processes hold it and it does no work.", labels,
              device.held_idle);
  if (device.processes) {
    metrics.add(level + "_processes", "How many processes use it.", labels,
                device.processes->size());
  }
}

void add_events(Metrics& metrics, const std::string& labels,
                const std::vector<DeviceEvent>& events) {
  std::map<std::string, std::uint64_t> latest;
  std::optional<std::uint64_t> last_xid;
  for (const DeviceEvent& event : events) {
    if (event.kind == "xid") last_xid = event.code;
    latest[label("kind", event.kind) +
           label("code", event.code != 0 ? std::to_string(event.code) : "")] = event.unix_time_ms;
  }
  metrics.add("device_last_xid", "The number of the latest Xid error, or 0.", labels,
              last_xid.value_or(0));
  for (const auto& [kind, time] : latest) {
    metrics.add("device_event_timestamp_seconds", "When an Xid or reset of this kind last came.",
                labels + kind, static_cast<double>(time) / 1000);
  }
}

void add_health(Metrics& metrics, const std::string& labels, const DeviceInfo& device) {
  const Health& health = device.health;
  const auto add = [&](const char* name, const char* help, const auto& reading, double scale = 1) {
    metrics.add(std::string("device_") + name, help, labels, reading, scale);
  };
  if (health.verdict) {
    metrics.add("device_health", "The verdict: 0 is healthy, 1 a warning and 2 failing.", labels,
                *health.verdict == kFailing   ? 2
                : *health.verdict == kWarning ? 1
                                              : 0);
  }
  if (health.recovery_action) {
    metrics.add("device_needs_recovery", "1 if the driver asks for a reset or the like.", labels,
                *health.recovery_action == "none" ? 0 : 1);
  }
  if (device.throttle_reasons) {
    metrics.add("device_throttled", "1 if anything holds the clock down.", labels,
                device.throttle_reasons->empty() ? 0 : 1);
    for (const std::string& reason :
         std::set(device.throttle_reasons->begin(), device.throttle_reasons->end())) {
      metrics.add("device_throttle_reason", "1 while this holds the clock down.",
                  labels + label("reason", reason), 1);
    }
  }
  add("clock_hertz", "The compute units' clock.", device.clock_mhz, 1e6);
  add("max_clock_hertz", "Their highest clock.", device.max_clock_mhz, 1e6);
  add("memory_clock_hertz", "The memory's clock.", device.memory_clock_mhz, 1e6);
  add("power_limit_watts", "The power limit in force.", health.power_limit_watts);
  add("energy_joules_total", "The energy used.", health.energy_joules);
  add("memory_temperature_celsius", "The memory's temperature.", health.memory_temperature_celsius);
  add("memory_utilization_ratio", "The share of time that memory is read or written.",
      health.memory_utilization_percent, 0.01);
  add("encoder_utilization_ratio", "How busy the video encoder is.",
      health.encoder_utilization_percent, 0.01);
  add("decoder_utilization_ratio", "How busy the video decoder is.",
      health.decoder_utilization_percent, 0.01);
  add("ecc_corrected_total", "Corrected errors since the driver loaded.", health.ecc_corrected);
  add("ecc_uncorrected_total", "Uncorrected errors since the driver loaded.",
      health.ecc_uncorrected);
  add("ecc_corrected_lifetime_total", "Corrected errors ever.", health.ecc_corrected_lifetime);
  add("ecc_uncorrected_lifetime_total", "Uncorrected errors ever.",
      health.ecc_uncorrected_lifetime);
  add("retired_pages_total", "Pages that are no longer used.", health.retired_pages);
  add("remapped_rows_corrected_total", "Rows replaced after corrected errors.",
      health.remapped_rows_corrected);
  add("remapped_rows_uncorrected_total", "Rows replaced after uncorrected errors.",
      health.remapped_rows_uncorrected);
  add("memory_repair_pending", "1 if bad memory is in use until a reset.",
      health.memory_repair_pending);
  add("memory_repair_failed", "1 if bad memory could not be replaced.",
      health.memory_repair_failed);
  add("pcie_generation", "The PCIe link's generation.", health.pcie_generation);
  add("pcie_max_generation", "Its highest generation.", health.pcie_max_generation);
  add("pcie_lanes", "The PCIe link's width.", health.pcie_width);
  add("pcie_max_lanes", "Its greatest width.", health.pcie_max_width);
  add("pcie_sent_bytes_per_second", "PCIe traffic from the device.",
      health.pcie_sent_bytes_per_second);
  add("pcie_received_bytes_per_second", "PCIe traffic to the device.",
      health.pcie_received_bytes_per_second);
  add("pcie_replays_total", "PCIe packets that were sent again.", health.pcie_replays);
  add("pcie_corrected_errors_total", "Corrected PCIe errors.", health.pcie_corrected_errors);
  add("pcie_fatal_errors_total", "Fatal PCIe errors.", health.pcie_fatal_errors);
  add("fabric_links_up", "NVLink, xGMI or Xe Link links that are up.", health.fabric_links_up);
  add("fabric_links_down", "Those that are down.", health.fabric_links_down);
  add("fabric_sent_bytes_total", "Data sent over them.", health.fabric_sent_bytes);
  add("fabric_received_bytes_total", "Data received over them.", health.fabric_received_bytes);
  add("fabric_errors_total", "Errors, replays and recoveries on them.", health.fabric_errors);
  if (health.events) add_events(metrics, labels, *health.events);
}

struct Holding {
  std::uint64_t processes = 0;
  Count bytes = 0;
  Reading<double> percent = 0;

  void take_in(const Holding& other) {
    processes += other.processes;
    bytes = add(bytes, other.bytes);
    if (percent)
      percent = other.percent ? std::min(100.0, *percent + *other.percent) : other.percent;
  }
};

// Those that hold least are summed as one, so that no number of jobs can flood Prometheus.
void add_owners(Metrics& metrics, const std::string& labels, const DeviceInfo& device) {
  std::map<std::string, Holding> by_labels;
  for (const auto& [place, process] : processes_on(device)) {
    // Prometheus keeps the label "job" for the scrape.
    by_labels[label("user", process->user.value_or("")) +
              label("slurm_job", process->job.value_or("")) +
              label("pod", process->pod.value_or(process->pod_uid.value_or(""))) +
              label("namespace", process->pod_namespace.value_or(""))]
        .take_in({1, process->memory_bytes, process->utilization_percent});
  }
  std::vector<std::pair<std::string, Holding>> owners(by_labels.begin(), by_labels.end());
  std::stable_sort(owners.begin(), owners.end(), [](const auto& a, const auto& b) {
    return a.second.bytes.value_or(0) > b.second.bytes.value_or(0);
  });
  for (; owners.size() > kMostOwners; owners.pop_back()) {
    owners[kMostOwners - 1].first = label("user", "(others)");
    owners[kMostOwners - 1].second.take_in(owners.back().second);
  }
  for (const auto& [owner, held] : owners) {
    metrics.add("owner_processes", "The processes of a user, job or pod.", labels + owner,
                held.processes);
    metrics.add("owner_memory_used_bytes", "The memory that they hold.", labels + owner,
                held.bytes);
    metrics.add("owner_utilization_ratio", "The share of time that they work.", labels + owner,
                held.percent, 0.01);
  }
}

}  // namespace

std::string metrics_text(const Sample& sample, bool by_owner) {
  Metrics metrics;
  metrics.add("build_info", "Always 1. The label is the version.", label("version", version()), 1);
  metrics.add("sample_timestamp_seconds", "When the machine was last read.", "",
              std::chrono::duration<double>(sample.time.time_since_epoch()).count());
  metrics.add("sample_duration_seconds", "How long that took.", "", sample.duration.count());
  for (const BackendStatus& backend : sample.machine.backends) {
    const std::string labels = label("backend", backend.name);
    metrics.add("backend_up", "1 if the back end works.", labels,
                backend.state == BackendState::ok ? 1 : 0);
    metrics.add("backend_present", "1 if the back end's driver or hardware is there.", labels,
                backend.state == BackendState::absent ? 0 : 1);
  }
  add_memory(metrics, "host", "", sample.machine.host.memory);
  for (const DeviceInfo& device : sample.machine.devices) {
    const std::string labels = label("device", device.id) + label("vendor", device.vendor) +
                               label("simulated", device.simulated ? "true" : "");
    add_device(metrics, "device", labels, device);
    add_health(metrics, labels, device);
    if (by_owner) add_owners(metrics, labels, device);
    for (const DeviceInfo& part : device.partitions) {
      add_device(metrics, "partition", labels + label("partition", part.id), part);
    }
  }
  return metrics.text();
}

}  // namespace accelscope::live
