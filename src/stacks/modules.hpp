#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::stacks {

/// The program, or a shared library that it has loaded.
struct Module {
  std::string path;
  std::uintptr_t bias = 0;  ///< What loading added to the file's addresses.
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool holds(std::uintptr_t address) const {
    return address >= start && address < end;
  }
  [[nodiscard]] std::string_view name() const {
    return std::string_view(path).substr(path.rfind('/') + 1);
  }
  /// Its name, or for a Python extension that of its package, which says more.
  [[nodiscard]] std::string_view library() const;
};

[[nodiscard]] std::vector<Module> loaded_modules();
[[nodiscard]] std::optional<Module> module_at(const void* address);

}  // namespace accelscope::stacks
