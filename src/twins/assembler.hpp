#pragma once

#include <filesystem>
#include <string>

namespace accelscope::twins {

struct Assembled {
  std::string cubin;
  bool serialises_wgmma = false;
};

/// By the driver, for the current context's device, unless `cache` has it. Throws `unsupported`
/// with the assembler's own words.
[[nodiscard]] Assembled assemble(std::string ptx, std::uint32_t capability,
                                 const std::filesystem::path& cache);

}  // namespace accelscope::twins
