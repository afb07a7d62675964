#pragma once

#include <string>

#include "accelscope/machine.hpp"

// The machine as text of at most 80 columns, or 120 with the owners of processes.
namespace accelscope::views {

struct MemoryView {
  bool color = false;
  bool modules = false;
  bool processes = false;
};

[[nodiscard]] std::string memory_text(const Machine& machine, const MemoryView& view);
[[nodiscard]] std::string processes_text(const Machine& machine, bool color);
[[nodiscard]] std::string info_text(const Machine& machine, bool color);
[[nodiscard]] std::string doctor_text(const Machine& machine, bool color);

/// What a machine must meet to count as healthy.
struct Standard {
  bool strict = false;  ///< A warning or an unknown verdict fails too.
  std::uint64_t least_devices = 0;
};

[[nodiscard]] bool is_healthy(const Machine& machine, const Standard& standard);

/// Each device's verdict and reasons, and then the machine's.
[[nodiscard]] std::string health_text(const Machine& machine, const Standard& standard, bool color);

}  // namespace accelscope::views
