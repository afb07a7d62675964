#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace accelscope::report {

using Json = nlohmann::json;

/// With no spaces. Bytes that are not UTF-8 are replaced.
[[nodiscard]] inline std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace accelscope::report
