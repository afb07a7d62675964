#include "core/json_limits.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fail.hpp"

namespace accelscope {
namespace {

// The parser's message for an error after a long gap would spell out each of its characters.
void check_json_spacing(std::string_view text, std::string_view origin) {
  constexpr std::size_t kLimit = 500'000;
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  // A gap that long holds one of these places.
  for (std::size_t at = kLimit; at < text.size(); at += kLimit) {
    const std::size_t start = text.rfind('"', at) + 1;
    at = std::max(start, std::min(text.find('"', at), text.size()));
    const std::size_t count = std::count_if(text.begin() + start, text.begin() + at, is_control);
    if (count > kLimit) {
      fail(ErrorCode::bad_input, "{}: has over the limit of {} line ends and tabs after byte {}",
           origin, kLimit, start);
    }
  }
}

}  // namespace

void check_json_limits(std::string_view text, std::string_view origin, const JsonLimits& limits,
                       const std::function<void(std::string_view)>& on_key) {
  constexpr std::size_t kMaxValueBytes = 1 << 20;
  check_json_spacing(text, origin);
  const auto check = [&](std::size_t count, std::size_t limit, const char* what) {
    if (count <= limit) return;
    fail(ErrorCode::bad_input, "{}: holds more than the limit of {} {}", origin, limit, what);
  };
  std::vector<std::size_t> keys;  // Of each open object or list.
  std::size_t values = 0;
  std::size_t value_start = 0;
  std::string_view last_string = text.substr(0, 0);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      const std::size_t start = ++at;
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      last_string = text.substr(start, at - start);
    } else if (c == ':' && !keys.empty()) {
      check(++keys.back(), limits.keys, "keys in one object");
      if (on_key) on_key(std::exchange(last_string, text.substr(0, 0)));
    } else if (c == '[' || c == '{' || c == ',') {
      check(++values, limits.values, "values");
      check(at - std::exchange(value_start, at), kMaxValueBytes, "bytes in one value");
      if (c != ',') keys.push_back(0);
      check(keys.size(), limits.depth, "levels of nesting");
    } else if ((c == ']' || c == '}') && !keys.empty()) {
      keys.pop_back();
    }
  }
  check(text.size() - value_start, kMaxValueBytes, "bytes in one value");
}

}  // namespace accelscope
