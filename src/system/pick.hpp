#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "accelscope/machine.hpp"

namespace accelscope {

class System;

/// The less, the better: whether a device has a warning, is busy or is held, and then how far its
/// free memory falls short of the most there could be.
using Rank = std::tuple<bool, bool, bool, std::uint64_t>;

struct Choice {
  std::string variable;
  std::string value;
  Machine machine;  ///< With the chosen devices alone, best first.
  Rank rank;        ///< That of the last.
};

/// The best `count` devices of one vendor, among those that a new process could use now.
/// Throws `unavailable`, saying what each device lacks, if there are too few.
[[nodiscard]] Choice pick(const System& system, const std::vector<std::string>& selectors,
                          std::uint64_t count, std::uint64_t min_free_bytes);

}  // namespace accelscope
