#pragma once

#include <cstdint>

#include "accelscope/events.hpp"

namespace accelscope::trace {

/// A begin with its end.
struct Scope {
  enum class Shape : std::uint8_t {
    nested,
    crossing,  ///< It outlived a scope that began before it.
    async,
  };

  const Track* track = nullptr;  ///< Of the begin. Valid during the call that delivers it.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t duration_ns = 0;  ///< Without stalls.
  std::int64_t self_ns = 0;
  std::uint32_t name = 0;
  std::uint32_t sm = 0;
  std::uint32_t depth = 0;
  Shape shape = Shape::nested;
  bool finished = true;  ///< If not, `end_ns` is the track's last event before the loss or end.
  bool starts_with_parent = false;
};

}  // namespace accelscope::trace
