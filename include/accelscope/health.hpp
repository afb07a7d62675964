#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "accelscope/reading.hpp"

namespace accelscope {

using Words = Reading<std::vector<std::string>>;

/// An error or reset that the driver reported.
struct DeviceEvent {
  std::uint64_t unix_time_ms = 0;
  std::string kind;        ///< "xid", "reset" or "failed reset".
  std::uint64_t code = 0;  ///< The Xid's number, or else 0.
  std::string text;
};

/// What a whole device tells of its condition. Counts start when the driver loads, unless their
/// names say otherwise.
struct Health {
  Text verdict;          ///< "healthy", "warning" or "failing".
  Words reasons;         ///< Why it is not healthy, with those that make it fail first.
  Text recovery_action;  ///< What the driver asks for: "none", "reset", "reboot", ...

  Reading<double> power_limit_watts;
  Reading<double> energy_joules;
  Reading<double> memory_temperature_celsius;
  Reading<double>
      memory_utilization_percent;  ///< The share of time that memory is read or written.
  Reading<double> encoder_utilization_percent;
  Reading<double> decoder_utilization_percent;

  Count ecc_corrected;
  Count ecc_uncorrected;
  Count ecc_corrected_lifetime;
  Count ecc_uncorrected_lifetime;
  Count retired_pages;  ///< This and the rows count over the device's life.
  Count remapped_rows_corrected;
  Count remapped_rows_uncorrected;
  Reading<bool> memory_repair_pending;  ///< Bad memory is still in use, until a reset.
  Reading<bool> memory_repair_failed;

  Count pcie_generation;
  Count pcie_max_generation;
  Count pcie_width;
  Count pcie_max_width;
  Count pcie_sent_bytes_per_second;
  Count pcie_received_bytes_per_second;
  Count pcie_replays;
  Count pcie_corrected_errors;
  Count pcie_fatal_errors;

  // The fabric joins devices to each other: NVLink, xGMI or Xe Link.
  Count fabric_links_up;
  Count fabric_links_down;
  Count fabric_sent_bytes;
  Count fabric_received_bytes;
  Count fabric_errors;

  Reading<std::vector<DeviceEvent>> events;  ///< The latest, oldest first.
};

}  // namespace accelscope
