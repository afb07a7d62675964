#include "ptx/places.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace accelscope::ptx {
namespace {

constexpr std::size_t kLongestPath = 4096;

// A file's number, a line and a column.
using Position = std::array<std::uint32_t, 3>;

Position position_in(std::string_view text) {
  Position position{};
  for (std::uint32_t& number : position) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr -
                       text.data());
  }
  return position;
}

std::string quoted_in(std::string_view text) {
  std::string quoted;
  for (std::size_t at = text.find('"') + 1; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 3 < text.size() && text[at + 1] >= '0' && text[at + 1] <= '3') {
      quoted += static_cast<char>(text[at + 1] << 6 | (text[at + 2] & 7) << 3 | (text[at + 3] & 7));
      at += 3;
    } else {
      quoted += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
    }
  }
  return quoted.substr(0, kLongestPath);
}

// LLVM may number the lines of inline assembly as if each were a line of the source. In Python none
// is. `is_inside` holds for the start of `text`, and the result for its end.
bool ends_inside_assembly(std::string_view text, bool is_inside) {
  const std::size_t begin = text.rfind("// begin inline asm");
  const std::size_t end = text.rfind("// end inline asm");
  return begin == end ? is_inside : begin + 1 > end + 1;
}

}  // namespace

bool is_library(std::string_view file) {
  constexpr std::array kFolders{"/cutlass/arch/",   "/cutlass/pipeline/",  "/include/cute/",
                                "/include/cccl/",   "/include/cuda",       "/include/cub/",
                                "-linux/include/",  "/cooperative_groups", "/triton/language/",
                                "/gluon/language/", "/triton_helpers.py"};
  return std::ranges::any_of(
      kFolders, [&](const char* folder) { return file.find(folder) != std::string_view::npos; });
}

Places places_in(const Module& module) {
  std::map<std::uint32_t, std::string> files;
  for (const Statement& directive : module.directives) {
    if (directive.name == ".file")
      files[position_in(directive.rest)[0]] = quoted_in(directive.rest);
  }
  Places places;
  for (const Function& function : module.functions) {
    std::map<Position, Position> shown;  // For each, that of its caller in the user's code.
    const char* seen = function.text.data();
    bool is_assembly = false;
    for (const Statement& statement : function.body) {
      if (statement.name != ".loc") continue;
      is_assembly = ends_inside_assembly({seen, statement.text.begin()}, is_assembly);
      seen = statement.text.data();
      const Position own = position_in(statement.rest);
      if (is_assembly && files[own[0]].ends_with(".py")) continue;
      Position chosen = own;
      constexpr std::string_view kInlined = "inlined_at";
      const std::size_t inlined = statement.rest.find(kInlined);
      if (inlined != std::string_view::npos && is_library(files[own[0]])) {
        chosen = position_in(statement.rest.substr(inlined + kInlined.size()));
        if (const auto caller = shown.find(chosen); caller != shown.end()) chosen = caller->second;
      }
      shown[own] = chosen;
      if (chosen[1] != 0) places[statement.line] = {files[chosen[0]], chosen[1]};
    }
  }
  return places;
}

Place place_of(const Places& places, const Function& function, const Statement& statement) {
  const auto next = places.upper_bound(statement.line);
  if (next == places.begin() || std::prev(next)->first < function.body.front().line) return {};
  return std::prev(next)->second;
}

}  // namespace accelscope::ptx
