#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/catalog.hpp"

namespace accelscope::catalog {

inline constexpr const char* kDataTypes[] = {"fp64", "fp32", "tf32", "fp16", "bf16",
                                             "fp8",  "int8", "fp6",  "fp4"};

struct ChipFile {
  std::vector<Chip> chips;
  std::vector<std::string> problems;  ///< Each is "file:line: message".
};

/// The chip that an entry with this key amends, or null.
using FindBase = std::function<const Chip*(const std::string& key)>;

/// Reads and checks a catalog. Throws `bad_input` if it is not YAML or is past a limit.
[[nodiscard]] ChipFile read_chip_file(std::string_view yaml, std::string_view origin,
                                      const FindBase& find_base = nullptr);

/// The same, for a user's file that goes on top of `base`.
[[nodiscard]] ChipFile read_chip_file(std::string_view yaml, std::string_view origin,
                                      const Catalog& base);

/// Lower-case letters and digits alone, so that "RTX 4080" and "rtx-4080" match.
[[nodiscard]] std::string fold_name(std::string_view name);

/// The mode or profile of that name, in any letter case, or null.
template <class Mode>
[[nodiscard]] const Mode* find_mode(const std::vector<Mode>& modes, std::string_view name) {
  for (const Mode& mode : modes) {
    if (fold_name(mode.name) == fold_name(name)) return &mode;
  }
  return nullptr;
}

template <class Mode>
[[nodiscard]] std::vector<std::string> names_of(const std::vector<Mode>& modes) {
  std::vector<std::string> names;
  names.reserve(modes.size());
  for (const Mode& mode : modes) names.push_back(mode.name);
  return names;
}

}  // namespace accelscope::catalog
