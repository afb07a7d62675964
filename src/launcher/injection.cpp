#include "launcher/injection.hpp"

#include <algorithm>

#include "core/dynamic_library.hpp"
#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "inject/interface.hpp"
#include "stacks/modules.hpp"

namespace accelscope::launcher {
namespace fs = std::filesystem;

fs::path find_injected_library(const fs::path& programs) {
  std::vector<fs::path> places{environment_text(inject::kLibraryVariable)};
  std::error_code ignored;
  if (places[0].empty()) {
    // Beside the command, the C library or the Python package, built or installed.
    const auto self = stacks::module_at(reinterpret_cast<void*>(+[] {}));
    const fs::path folder = fs::canonical(self ? self->path : "", ignored).parent_path();
    places = {folder / inject::kLibraryName};
    for (const fs::path& prefix :
         {folder.parent_path(), folder.parent_path().parent_path(), programs.parent_path()}) {
      if (!prefix.empty()) places.push_back(prefix / "lib/accelscope" / inject::kLibraryName);
    }
  }
  for (const fs::path& place : places) {
    if (fs::is_regular_file(place, ignored)) return fs::absolute(place);
  }
  fail(ErrorCode::unavailable, "{}: is missing; reinstall accelscope, or give its path in {}",
       places[std::min<std::size_t>(1, places.size() - 1)].string(), inject::kLibraryVariable);
}

Variables injection_variables(const fs::path& library) {
  Variables variables{{inject::kLibraryVariable, library}};
  for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    const fs::path other = environment_text(name);
    if (other.empty() || other.filename() == library.filename()) {
      variables[name] = library;
    } else {
      log::warn("{} names another tool, so that one sees what would be recorded through it", name);
    }
  }
  constexpr const char* kLayers = "OPENCL_LAYERS";
  const std::string layers = environment_text(kLayers);
  if (layers.find(inject::kLibraryName) == std::string::npos) {
    variables[kLayers] = library.string() + (layers.empty() ? "" : ":" + layers);
  }
  return variables;
}

void* injected_function(const fs::path& library, const char* name) {
  const DynamicLibrary loaded(library.c_str());
  void* function = nullptr;
  if (!loaded.find(name, function)) {
    fail(ErrorCode::unavailable, "{}: cannot be used: {}", library.string(),
         loaded ? "it belongs to another version of accelscope" : loaded.error());
  }
  return function;
}

}  // namespace accelscope::launcher
