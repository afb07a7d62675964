#pragma once

// How a kernel's original was assembled. Its twin must round as it does.

#include <cstdint>
#include <string_view>

#include "ptx/elf.hpp"

namespace accelscope::ptx {

constexpr const char* kBuiltForADebugger =
    "it was built for a debugger; use -lineinfo in place of -G";
constexpr const char* kLessOptimised =
    "it was assembled with less optimisation than its twin would be; leave the assembler's level "
    "at its default";

/// Whether the assembler was free to fuse multiplies and adds, as `-fmad` says.
enum class Fusing : std::uint8_t { on, off, unknown };

/// From ptxas's options. Throws `unsupported` if they lower its optimisation.
[[nodiscard]] Fusing fusing_under(std::string_view options);

/// From the options that a cubin notes, which those of CUDA 12 do not. It throws likewise.
[[nodiscard]] Fusing fusing_in(const Elf& cubin);

}  // namespace accelscope::ptx
