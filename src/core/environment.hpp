#pragma once

#include <cstdlib>
#include <string>

namespace accelscope {

/// Empty if it is not set.
[[nodiscard]] inline std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace accelscope
