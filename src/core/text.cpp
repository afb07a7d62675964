#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwchar>

namespace accelscope {
namespace {

struct CodePoint {
  char32_t value = 0;
  std::size_t length = 0;  // 0 when malformed
};

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (text.size() < length) return {};
  char32_t value = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (!is_continuation(text[i])) return {};
    value = value << 6 | (text[i] & 0x3F);
  }
  const bool overlong = (length == 3 && value < 0x800) || (length == 4 && value < 0x10000);
  if (overlong || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return {};
  return {value, length};
}

bool steers_terminal(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

// By the terminal's own table, which is the C library's, whatever locale the program has set.
std::size_t columns_of(char32_t c) {
  if (c < 0x300 || (c >= 0x2580 && c <= 0x259F)) return 1;  // Latin text and usage bars.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(c));
  uselocale(before);
  return columns < 0 ? 1 : columns;
}

// The bytes and columns of the longest start of `text` that fits in `width`.
std::pair<std::size_t, std::size_t> fit(std::string_view text, std::size_t width) {
  std::size_t bytes = 0;
  std::size_t columns = 0;
  while (bytes < text.size()) {
    const auto [value, length] = first_code_point(text.substr(bytes));
    if (columns + columns_of(value) > width) break;
    columns += columns_of(value);
    bytes += std::max<std::size_t>(length, 1);
  }
  return {bytes, columns};
}

enum class Escaped { nothing, controls_but_spacing, controls };

std::string rewrite(std::string_view text, Escaped escaped) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const auto [value, length] = first_code_point(text);
    const auto number = static_cast<unsigned>(value);
    const bool spacing = value == '\n' || value == '\r' || value == '\t';
    const Escaped from = spacing ? Escaped::controls : Escaped::controls_but_spacing;
    if (length == 0) {
      out += "\uFFFD";
    } else if (escaped < from || !steers_terminal(value)) {
      out += text.substr(0, length);
    } else if (value == '\n') {
      out += "\\n";
    } else {
      out += number < 0x100 ? fmt::format("\\x{:02x}", number) : fmt::format("\\u{:04x}", number);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view padding(" \t\r\n\v\f\0", 7);
  const auto first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(padding) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::string valid_utf8(std::string_view text) { return rewrite(text, Escaped::nothing); }

std::string printable(std::string_view text) { return rewrite(text, Escaped::controls); }

std::size_t text_width(std::string_view text) { return fit(text, SIZE_MAX).second; }

std::string shorten(std::string_view text, std::size_t width) {
  if (fit(text, width).first == text.size()) return std::string(text);
  if (width == 0) return {};
  return std::string(text.substr(0, fit(text, width - 1).first)) + "…";
}

std::string csv_cell(std::string_view text) {
  std::string cell = rewrite(text, Escaped::controls_but_spacing);
  const std::string_view visible = trim(cell);
  const bool formula = !visible.empty() && visible.find_first_of("=+-@") == 0;
  if (formula || cell.find_first_of("\t\r") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace accelscope
