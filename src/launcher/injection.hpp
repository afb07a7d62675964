#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace accelscope::launcher {

using Variables = std::map<std::string, std::string>;

/// The library that drivers load into a recorded program. `programs` is where the commands were
/// installed, if that is known. Throws `unavailable`, and says where it looked.
[[nodiscard]] std::filesystem::path find_injected_library(
    const std::filesystem::path& programs = {});

/// What makes CUDA, NVTX and OpenCL load it. A variable that names another tool is left to that
/// one, with a warning.
[[nodiscard]] Variables injection_variables(const std::filesystem::path& library);

/// Loads it into this process, for good, and gives one of its functions.
[[nodiscard]] void* injected_function(const std::filesystem::path& library, const char* name);

}  // namespace accelscope::launcher
