#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stacks/modules.hpp"

namespace accelscope::stacks {

/// A C++ name as its source has it. Any other name is returned as it is.
[[nodiscard]] std::string demangle(const std::string& name);

/// What an ELF file's symbol tables say of some addresses.
struct Functions {
  std::vector<std::string_view> names;  ///< For each address. Empty where none is known.
  bool has_lines = false;
};

/// One pass over the tables. `addresses` are the file's own, in rising order.
[[nodiscard]] Functions find_functions(std::string_view elf,
                                       std::span<const std::uint64_t> addresses);

/// For each address, "function (file:line)", "function (library)" or "0x1a2b (library)". Lines need
/// debug information in the file, and elfutils' libdw on the machine.
[[nodiscard]] std::vector<std::string> describe_addresses(const Module& module,
                                                          std::span<const std::uint64_t> addresses);

}  // namespace accelscope::stacks
