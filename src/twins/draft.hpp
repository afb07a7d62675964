#pragma once

#include <filesystem>

#include "ptx/twin.hpp"
#include "twins/kernel_book.hpp"

namespace accelscope::twins {

/// What the pass makes of one kernel: a twin that is yet to be assembled.
struct Draft {
  std::string ptx;
  std::vector<std::string> linked;  ///< These two are as ptx::TwinWriter gives them.
  std::vector<std::string> copied;
  std::vector<std::string> left_out;  ///< Sites.
  bool trades_registers = false;
  std::uint32_t parameter_count = 0;  ///< The original's.
  std::optional<ptx::SheetLayout> sheet;
};

/// From the folder `cache` if it is there, and else by the pass. Throws with the reason if the
/// kernel can have no twin.
[[nodiscard]] Draft draft_of(const Kernel& kernel, const ptx::TwinOptions& options,
                             std::uint32_t capability, const std::filesystem::path& cache);

}  // namespace accelscope::twins
