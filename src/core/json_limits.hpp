#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

// Quick looks at JSON from outside, before nlohmann/json spends time and memory on it. Its own
// parser callback cannot do this: with one, a list of objects takes quadratic time.
// Each throws `bad_input`, after `origin`.
namespace accelscope {

struct JsonLimits {
  std::size_t depth = 0;
  std::size_t values = 0;
  std::size_t keys = 0;  ///< In one object.
};

/// Also refuses a value of over 1 MiB, and over 500,000 line ends and tabs between two strings.
/// `on_key` is given the part of `text` between each key's quotes.
void check_json_limits(std::string_view text, std::string_view origin, const JsonLimits& limits,
                       const std::function<void(std::string_view)>& on_key = {});

}  // namespace accelscope
