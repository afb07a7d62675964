#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "accelscope/machine.hpp"

// How readings are written in the text views.
namespace accelscope::views {

inline constexpr const char* kUnknown = "unknown";

/// A size, with "*" after one that the catalog gave.
[[nodiscard]] std::string bytes_cell(const Count& bytes);

/// "4.81 TB/s", in powers of 1000 as bandwidth is published.
[[nodiscard]] std::string format_bandwidth(double bytes_per_second);

/// Escapes the text and breaks it to 80 columns. `lead` starts the first line, and later lines are
/// indented as far.
[[nodiscard]] std::string wrap(std::string_view lead, std::string_view text);

/// "label  value" under a heading, with the values in one column.
[[nodiscard]] std::string fact_line(std::string_view label, std::string_view value);

/// Without the brand where the name needs more room, since the id tells the vendor.
[[nodiscard]] std::string short_name(const DeviceInfo& device, std::size_t room = 14);

/// "job 4711", "pod research/train-0" or "container 3f2a9c1b7d10": the first that it has, or
/// nothing.
[[nodiscard]] std::string workload_of(const Process& process);

/// "GPU-432b... at 0000:0a:00.0": what finds the card in a rack, as far as it is known.
[[nodiscard]] std::string whereabouts(const DeviceInfo& device);

/// "37%", or "?".
[[nodiscard]] std::string percent_cell(const Reading<double>& percent);

/// The devices, each followed by its partitions; the host if there is none.
[[nodiscard]] std::vector<const DeviceInfo*> rows_of(const Machine& machine);

}  // namespace accelscope::views
