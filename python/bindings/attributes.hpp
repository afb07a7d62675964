#pragma once

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include "accelscope/trace.hpp"

namespace accelscope::python {

/// Python gets attributes as a dict.
inline auto by_name(const std::vector<trace::Attribute>& attributes) {
  std::map<std::string, decltype(trace::Attribute::value)> values;
  for (const auto& [name, value] : attributes) values[name] = value;
  return values;
}

}  // namespace accelscope::python
