#include "trace/import/fields.hpp"

#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {

std::optional<std::uint64_t> parse_whole(std::string_view text) {
  text = trim(text);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (!hex && text.find('.') != std::string_view::npos) {
    while (text.ends_with('0')) text.remove_suffix(1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(end - text.size(), end, number, hex ? 16 : 10);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> parse_scaled(std::string_view text, std::int64_t scale) {
  text = trim(text);
  double number = 0;
  const char* end = text.data() + text.size();
  const char* start = end - text.size();
  const auto result = std::from_chars(start, end, number);
  number *= static_cast<double>(scale);
  if (result.ec != std::errc() || result.ptr != end ||
      !(std::abs(number) < static_cast<double>(kMaxTime)))
    return {};
  if (text.find_first_of("-eE") != std::string_view::npos) return std::llround(number);
  std::int64_t whole = 0;
  double fraction = 0;
  std::from_chars(std::from_chars(start, end, whole).ptr, end, fraction);
  return whole * scale + std::llround(fraction * static_cast<double>(scale));
}

const std::string* Fields::find(std::string_view key) const {
  for (const auto& [name, value] : values) {
    if (name == key) return &value;
  }
  return nullptr;
}

std::string_view Fields::text_or(std::string_view key, std::string_view absent) const {
  const std::string* value = find(key);
  return value ? *value : absent;
}

const std::string& Fields::text(std::string_view key) const {
  const std::string* value = find(key);
  if (!value) reject(fmt::format("has no \"{}\"", key));
  return *value;
}

std::uint64_t Fields::whole(std::string_view key, std::uint64_t most) const {
  const auto number = parse_whole(text(key));
  if (!number || *number > most) {
    reject(fmt::format("{} \"{:.40}\" is not a whole number from 0 to {}", key, text(key), most));
  }
  return *number;
}

std::int64_t Fields::scaled(std::string_view key, std::int64_t scale) const {
  const auto number = parse_scaled(text(key), scale);
  if (!number) reject(fmt::format("{} \"{:.40}\" is not a number in range", key, text(key)));
  return *number;
}

void Fields::reject(std::string_view cause) const {
  if (unit.empty()) fail(ErrorCode::bad_input, "{}: {}", file, cause);
  fail(ErrorCode::bad_input, "{}: {}{} {}: {}", file, unit, unit == "line" ? "" : " entry", number,
       cause);
}

}  // namespace accelscope::trace
