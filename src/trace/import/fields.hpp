#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::trace {

/// Decimal, or hexadecimal after "0x".
[[nodiscard]] std::optional<std::uint64_t> parse_whole(std::string_view text);
/// A decimal number times `scale`, rounded. It keeps every nanosecond of a date in microseconds.
[[nodiscard]] std::optional<std::int64_t> parse_scaled(std::string_view text, std::int64_t scale);

/// One record of a foreign file, as lower-case keys with their text.
struct Fields {
  std::string_view file;
  std::string_view unit;  ///< "line", or the name of the record's list.
  std::size_t number = 0;
  std::vector<std::pair<std::string, std::string>> values;

  [[nodiscard]] const std::string* find(std::string_view key) const;
  [[nodiscard]] std::string_view text_or(std::string_view key, std::string_view absent = {}) const;
  // These throw `bad_input`, naming the record.
  [[nodiscard]] const std::string& text(std::string_view key) const;
  [[nodiscard]] std::uint64_t whole(std::string_view key, std::uint64_t most = UINT64_MAX) const;
  [[nodiscard]] std::int64_t scaled(std::string_view key, std::int64_t scale) const;
  [[noreturn]] void reject(std::string_view cause) const;
};

}  // namespace accelscope::trace
