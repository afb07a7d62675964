#pragma once

#include <string>
#include <utility>

#include "accelscope/machine.hpp"

// The one list of each value type's readings, for code that treats them all alike.
// A visitor is called as `visit(Part, const char* json_key, reading)`.
namespace accelscope {

/// The part of a Query that asks for a reading.
enum class Part {
  basic,
  details,
  sensors,
  processes,
  process_owners,
  clocks,
  health,
  process_utilization,
  sensors_and_processes,
};

[[nodiscard]] inline bool asks_for(const Query& query, Part part) {
  const bool asked[] = {true,
                        query.details,
                        query.sensors,
                        query.processes,
                        query.process_owners,
                        query.clocks || query.health,
                        query.health,
                        query.process_utilization,
                        query.sensors && query.processes};
  return asked[static_cast<int>(part)];
}

void visit_figures(auto& memory, auto&& visit) {
  visit(Part::basic, "total_bytes", memory.total_bytes);
  visit(Part::basic, "free_bytes", memory.free_bytes);
  visit(Part::basic, "used_bytes", memory.used_bytes);
  visit(Part::basic, "reserved_bytes", memory.reserved_bytes);
  visit(Part::details, "type", memory.type);
  visit(Part::details, "max_clock_mhz", memory.max_clock_mhz);
  visit(Part::details, "bus_width_bits", memory.bus_width_bits);
  visit(Part::details, "peak_bytes_per_second", memory.peak_bytes_per_second);
}

void visit_memory(auto& memory, auto&& visit) {
  visit_figures(memory, visit);
  visit(Part::processes, "unattributed_bytes", memory.unattributed_bytes);
}

void visit_process(auto& process, auto&& visit) {
  visit(Part::processes, "name", process.name);
  visit(Part::processes, "memory_bytes", process.memory_bytes);
  visit(Part::process_owners, "user", process.user);
  visit(Part::process_owners, "command", process.command);
  visit(Part::process_owners, "job", process.job);
  visit(Part::process_owners, "container", process.container);
  visit(Part::process_owners, "pod_uid", process.pod_uid);
  visit(Part::process_owners, "pod", process.pod);
  visit(Part::process_owners, "namespace", process.pod_namespace);
  visit(Part::process_utilization, "utilization_percent", process.utilization_percent);
}

void visit_numa_node(auto& node, auto&& visit) {
  visit(Part::details, "cpus", node.cpus);
  visit(Part::details, "total_bytes", node.total_bytes);
}

void visit_identity_and_sensors(auto& device, auto&& visit) {
  visit(Part::basic, "name", device.name);
  visit(Part::basic, "pci", device.pci);
  visit(Part::basic, "pci_id", device.pci_id);
  visit(Part::basic, "uuid", device.uuid);
  visit(Part::basic, "runtime_index", device.runtime_index);
  visit(Part::details, "chip", device.chip);
  visit(Part::details, "arch", device.arch);
  visit(Part::details, "compute_units", device.compute_units);
  visit(Part::details, "dies", device.dies);
  visit(Part::details, "compute_partition", device.compute_partition);
  visit(Part::details, "memory_partition", device.memory_partition);
  visit(Part::details, "numa_node", device.numa_node);
  visit(Part::sensors, "utilization_percent", device.utilization_percent);
  visit(Part::sensors, "temperature_celsius", device.temperature_celsius);
  visit(Part::sensors, "power_watts", device.power_watts);
}

void visit_operating_state(auto& device, auto&& visit) {
  visit(Part::details, "driver_version", device.driver_version);
  visit(Part::details, "compute_mode", device.compute_mode);
  visit(Part::sensors_and_processes, "held_idle", device.held_idle);
  visit(Part::clocks, "clock_mhz", device.clock_mhz);
  visit(Part::clocks, "max_clock_mhz", device.max_clock_mhz);
  visit(Part::clocks, "memory_clock_mhz", device.memory_clock_mhz);
  visit(Part::clocks, "throttle_reasons", device.throttle_reasons);
}

/// The device's own values: not its memory, health, processes, links or partitions.
void visit_device(auto& device, auto&& visit) {
  visit_identity_and_sensors(device, visit);
  visit_operating_state(device, visit);
}

/// All but the events.
void visit_health(auto& health, auto&& visit) {
  visit(Part::health, "verdict", health.verdict);
  visit(Part::health, "reasons", health.reasons);
  visit(Part::health, "recovery_action", health.recovery_action);
  visit(Part::health, "power_limit_watts", health.power_limit_watts);
  visit(Part::health, "energy_joules", health.energy_joules);
  visit(Part::health, "memory_temperature_celsius", health.memory_temperature_celsius);
  visit(Part::health, "memory_utilization_percent", health.memory_utilization_percent);
  visit(Part::health, "encoder_utilization_percent", health.encoder_utilization_percent);
  visit(Part::health, "decoder_utilization_percent", health.decoder_utilization_percent);
  visit(Part::health, "ecc_corrected", health.ecc_corrected);
  visit(Part::health, "ecc_uncorrected", health.ecc_uncorrected);
  visit(Part::health, "ecc_corrected_lifetime", health.ecc_corrected_lifetime);
  visit(Part::health, "ecc_uncorrected_lifetime", health.ecc_uncorrected_lifetime);
  visit(Part::health, "retired_pages", health.retired_pages);
  visit(Part::health, "remapped_rows_corrected", health.remapped_rows_corrected);
  visit(Part::health, "remapped_rows_uncorrected", health.remapped_rows_uncorrected);
  visit(Part::health, "memory_repair_pending", health.memory_repair_pending);
  visit(Part::health, "memory_repair_failed", health.memory_repair_failed);
  visit(Part::health, "pcie_generation", health.pcie_generation);
  visit(Part::health, "pcie_max_generation", health.pcie_max_generation);
  visit(Part::health, "pcie_width", health.pcie_width);
  visit(Part::health, "pcie_max_width", health.pcie_max_width);
  visit(Part::health, "pcie_sent_bytes_per_second", health.pcie_sent_bytes_per_second);
  visit(Part::health, "pcie_received_bytes_per_second", health.pcie_received_bytes_per_second);
  visit(Part::health, "pcie_replays", health.pcie_replays);
  visit(Part::health, "pcie_corrected_errors", health.pcie_corrected_errors);
  visit(Part::health, "pcie_fatal_errors", health.pcie_fatal_errors);
  visit(Part::health, "fabric_links_up", health.fabric_links_up);
  visit(Part::health, "fabric_links_down", health.fabric_links_down);
  visit(Part::health, "fabric_sent_bytes", health.fabric_sent_bytes);
  visit(Part::health, "fabric_received_bytes", health.fabric_received_bytes);
  visit(Part::health, "fabric_errors", health.fabric_errors);
}

/// Every reading of a device and its modules, but not its partitions'.
void visit_all(auto& device, auto&& visit) {
  visit_device(device, visit);
  visit_memory(device.memory, visit);
  for (auto& module : device.memory.modules) visit_figures(module, visit);
  visit(Part::processes, "processes", device.processes);
  visit(Part::details, "links", device.links);
  visit_health(device.health, visit);
  visit(Part::health, "events", device.health.events);
}

template <class T>
[[nodiscard]] bool was_read(const Reading<T>& reading) {
  return reading || reading.unknown().reason != Reason::not_read;
}

[[nodiscard]] inline Unknown unsupported(std::string detail) {
  return {Reason::unsupported, std::move(detail)};
}

/// Takes `other` where `reading` is unknown. Of two reasons, the first is kept.
template <class T>
void fill_gap(Reading<T>& reading, const Reading<T>& other) {
  if (!reading && (other || !was_read(reading))) reading = other;
}

/// For clocks, widths and sizes, where drivers write 0 for "I do not know".
[[nodiscard]] inline Count nonzero(Count count) {
  if (count && *count == 0) return unsupported("the driver reports 0");
  return count;
}

/// The reading in other units.
[[nodiscard]] inline Reading<double> scaled(const Count& count, double factor) {
  if (!count) return count.unknown();
  return {static_cast<double>(*count) * factor, count.source()};
}

}  // namespace accelscope
