#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ptx/module.hpp"

namespace accelscope::ptx {

/// A line of a kernel's source. Line 0 is unknown.
struct Place {
  std::string file;
  std::uint32_t line = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

/// For some lines of the PTX, the place of all up to the next.
using Places = std::map<std::uint32_t, Place>;

/// Whether a file holds wrappers such as `barrier.wait()`, where the caller's line says more.
[[nodiscard]] bool is_library(std::string_view file);

/// From the `.file` and `.loc` directives.
[[nodiscard]] Places places_in(const Module& module);

[[nodiscard]] Place place_of(const Places& places, const Function& function,
                             const Statement& statement);

}  // namespace accelscope::ptx
