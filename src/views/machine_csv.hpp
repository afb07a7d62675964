#pragma once

#include <string>

#include "accelscope/machine.hpp"

// CSV with a header line. Columns are named as the JSON keys are, and an unknown value is empty.
namespace accelscope::views {

/// A row for each device and partition, with the columns that `query` reads.
[[nodiscard]] std::string devices_csv(const Machine& machine, const Query& query);
[[nodiscard]] std::string modules_csv(const Machine& machine);
[[nodiscard]] std::string processes_csv(const Machine& machine, const Query& query);
[[nodiscard]] std::string backends_csv(const Machine& machine);

}  // namespace accelscope::views
