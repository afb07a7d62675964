#pragma once

#include <filesystem>
#include <string>

#include "drivers/cuda.hpp"

namespace accelscope::twins {

struct Assembled {
  cuda::Module module = nullptr;
  bool serialises_wgmma = false;
};

/// Has the driver assemble and load it, in the current context. The driver caches the machine code
/// on disk, and `cache` keeps what it said of it. Throws `unsupported` with the assembler's words.
[[nodiscard]] Assembled assemble(std::string ptx, std::uint32_t capability,
                                 const std::filesystem::path& cache);

}  // namespace accelscope::twins
