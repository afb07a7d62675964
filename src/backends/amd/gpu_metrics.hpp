#pragma once

#include <string_view>

#include "accelscope/health.hpp"

// The binary table in a card's gpu_metrics file. Each version has a layout of its own.
namespace accelscope::amd {

/// Fills the gaps in `health` that this version of the table can.
void read_metrics_health(std::string_view table, Health& health);

/// Whether the table holds running totals of throttled time, so that reasons take two looks.
[[nodiscard]] bool counts_throttled_time(std::string_view table);
[[nodiscard]] Words read_metrics_throttling(std::string_view before, std::string_view table);

}  // namespace accelscope::amd
