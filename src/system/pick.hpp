#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "accelscope/machine.hpp"

namespace accelscope {

class System;

struct Choice {
  std::string variable;
  std::string value;
  Machine machine;  ///< With the chosen devices alone, freest first.
};

/// The freest `count` devices of one vendor, among those that its runtime may see now.
/// Throws `unavailable`, saying what each device lacks, if there are too few.
[[nodiscard]] Choice pick(const System& system, const std::vector<std::string>& selectors,
                          std::uint64_t count, std::uint64_t min_free_bytes);

}  // namespace accelscope
