#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "accelscope/machine.hpp"

namespace accelscope {

using OrderedJson = nlohmann::ordered_json;

/// Bad UTF-8 from a driver is replaced, not refused.
[[nodiscard]] std::string dump_json(const OrderedJson& value, bool indented = true);

[[nodiscard]] OrderedJson chip_json(const Chip& chip);
[[nodiscard]] OrderedJson device_tree(const DeviceInfo& device);

template <class T>
[[nodiscard]] OrderedJson or_null(const std::optional<T>& value) {
  return value ? OrderedJson(*value) : OrderedJson();
}

/// A chip's facts that are single values or lists of text, as `visit(json_key, fact)`.
void visit_chip(auto& chip, auto&& visit) {
  visit("chip", chip.key);
  visit("vendor", chip.vendor);
  visit("name", chip.name);
  visit("aliases", chip.aliases);
  visit("series", chip.series);
  visit("architecture", chip.architecture);
  visit("arch", chip.arch);
  visit("note", chip.note);
  visit("physical_ids", chip.physical_ids);
  visit("virtual_ids", chip.virtual_ids);
  visit("shared_ids", chip.shared_ids);
  visit("dies", chip.dies);
  visit("compute_units", chip.compute_units);
  visit("power_watts", chip.power_watts);
  visit("host_link", chip.host_link);
  visit("fabric", chip.fabric);
  visit("fabric_bytes_per_second", chip.fabric_bytes_per_second);
  visit("sources", chip.sources);
}

void visit_chip_memory(auto& memory, auto&& visit) {
  visit("type", memory.type);
  visit("unified", memory.unified);
  visit("size_bytes", memory.size_bytes);
  visit("stacks", memory.stacks);
  visit("clock_mhz", memory.clock_mhz);
  visit("bus_width_bits", memory.bus_width_bits);
  visit("transfers_per_clock", memory.transfers_per_clock);
  visit("published_bytes_per_second", memory.published_bytes_per_second);
  visit("measured_total_bytes", memory.measured_total_bytes);
  visit("measured_reserved_bytes", memory.measured_reserved_bytes);
}

}  // namespace accelscope
