#include "recording/producers/kernel/opencl/source.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <mutex>
#include <utility>
#include <vector>

#include "accelscope/detail/protocol.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace accelscope::embedded {
std::string_view opencl_recorder();
}

namespace accelscope::recording::cl {
namespace {

constexpr std::string_view kMacro = "ACCELSCOPE_NAME";
constexpr std::string_view kSpaces = " \t\r\n";

std::mutex names_mutex;
std::vector<std::string> names;
constinit std::atomic<bool> has_barriers = false;

std::size_t number_of(const std::string& name) {
  const std::lock_guard lock(names_mutex);
  const std::size_t number = std::find(names.begin(), names.end(), name) - names.begin();
  if (number > protocol::kIdMask)
    fail(ErrorCode::bad_input, "a process has at most 65,536 OpenCL names");
  if (number == names.size()) names.push_back(name);
  return number;
}

bool take(std::string_view& text, char expected) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

// Reads `("text")`. Anything else is left to the compiler, which names its line.
bool take_argument(std::string_view& text, std::string& name) {
  if (!take(text, '(') || !take(text, '"')) return false;
  for (; !text.empty() && text[0] != '"' && text[0] != '\n'; text.remove_prefix(1)) {
    if (text[0] == '\\' && text.size() > 1) text.remove_prefix(1);
    name += text[0];
  }
  return text.starts_with('"') && take(text, '"') && take(text, ')');
}

// A comment, a quoted text, a word or one other character.
std::string_view first_token(std::string_view text) {
  const auto is_in_word = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  };
  if (text.starts_with("//")) return text.substr(0, text.find('\n'));
  if (text.starts_with("/*")) return text.substr(0, std::min(text.find("*/", 2), text.size()) + 2);
  std::size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return text.substr(0, end + 1);
  }
  while (is_in_word(text[0]) && end < text.size() && is_in_word(text[end])) ++end;
  return text.substr(0, end);
}

// OpenCL C has no destructors, and a recorder holds its latest events until it is closed.
std::string with_closings(std::string_view source) {
  std::string result;
  std::string close;
  int depth = 0;
  bool is_directive = false;
  for (std::string_view token; !source.empty();
       result += token, source.remove_prefix(token.size())) {
    token = first_token(source);
    if (token == "barrier" || token.starts_with("work_group_")) has_barriers = true;
    if (token == "#") is_directive = true;
    if (token == "\n" && !result.ends_with('\\') && !result.ends_with("\\\r")) is_directive = false;
    if (is_directive) continue;
    if (std::string_view rest = source.substr(token.size());
        token == "ACCELSCOPE_OPEN" && take(rest, '(')) {
      close = fmt::format("accelscope_close(&{})", trim(rest.substr(0, rest.find(')'))));
      depth = 0;
    } else if (token == "return" && !close.empty()) {
      result += fmt::format("for ({};;) ", close);  // One statement, which takes no `else`.
    } else if (token == "{") {
      ++depth;
    } else if (token == "}" && --depth < 0 && !close.empty()) {
      result += std::exchange(close, {}) + ";";
    }
  }
  return result;
}

}  // namespace

std::string prepare_source(std::string_view source) {
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  const std::string closed = with_closings(source);
  source = closed;
  std::string prepared = std::string(embedded::opencl_recorder()) + "\n#line 1\n";
  for (std::size_t at = 0; (at = source.find(kMacro)) != std::string_view::npos;) {
    prepared += source.substr(0, at);
    source.remove_prefix(at + kMacro.size());
    std::string_view rest = source;
    std::string name;
    if (!take_argument(rest, name)) {
      prepared += kMacro;
      continue;
    }
    prepared += fmt::format("{:#x}U", 0x8000'0000 | number_of(name));
    prepared.append(std::count(source.begin(), source.end() - rest.size(), '\n'), '\n');
    source = rest;
  }
  return prepared.append(source);
}

bool prepared_barriers() { return has_barriers; }

std::string prepared_name(std::uint32_t number) {
  const std::lock_guard lock(names_mutex);
  return number < names.size() ? names[number] : fmt::format("(unknown name {})", number);
}

}  // namespace accelscope::recording::cl
