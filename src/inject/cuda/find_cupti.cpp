#include "inject/cuda/find_cupti.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <sys/auxv.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "inject/interface.hpp"
#include "stacks/modules.hpp"

namespace accelscope::inject {
namespace {

constexpr int kOldestMajor = 11;

void add_matches(std::vector<std::string>& paths, const std::string& pattern) {
  glob_t found{};
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) paths.emplace_back(path);
  }
  globfree(&found);
}

// A library that PyTorch loads later gets ours if the name is the same, so its own must come first.
std::vector<std::string> python_folders(const std::vector<stacks::Module>& modules) {
  std::vector<std::string> folders;
  for (const stacks::Module& module : modules) {
    constexpr std::string_view kPackages = "-packages/";
    const std::size_t at = module.path.rfind(kPackages);
    if (at == std::string::npos) continue;
    const std::string folder = module.path.substr(0, at + kPackages.size());
    if (std::count(folders.begin(), folders.end(), folder) == 0) folders.push_back(folder);
  }
  if (const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN))) {
    add_matches(folders,
                std::filesystem::path(program).parent_path() / "../lib/python3*/*-packages/");
  }
  return folders;
}

std::vector<std::string> candidates(int driver_major) {
  if (const char* given = std::getenv(kCuptiVariable)) return {given};
  const std::vector<stacks::Module> modules = stacks::loaded_modules();
  for (const stacks::Module& module : modules) {
    if (module.name().starts_with("libcupti.so")) return {module.path};
  }
  const char* toolkit = std::getenv("CUDA_HOME");
  const std::vector<std::string> folders = python_folders(modules);
  std::vector<std::string> paths;
  for (int major = driver_major; major >= kOldestMajor; --major) {
    for (const std::string& folder : folders) {
      add_matches(paths, fmt::format("{}nvidia/*/lib/libcupti.so.{}*", folder, major));
    }
  }
  for (int major = driver_major; major >= kOldestMajor; --major) {
    const std::string name = fmt::format("libcupti.so.{}", major);
    paths.push_back(name);
    for (const char* root : {toolkit != nullptr ? toolkit : "/opt/cuda", "/usr/local/cuda*"}) {
      add_matches(paths, fmt::format("{}/lib64/{}*", root, name));
      add_matches(paths, fmt::format("{}/extras/CUPTI/lib64/{}*", root, name));
    }
    for (const std::string& folder : folders) {
      add_matches(paths, fmt::format("{}triton/backends/nvidia/lib/cupti/{}", folder, name));
    }
  }
  return paths;
}

}  // namespace

std::optional<DynamicLibrary> find_cupti(int driver_major) {
  for (const std::string& path : candidates(driver_major)) {
    if (DynamicLibrary library(path.c_str()); library) return library;
  }
  return std::nullopt;
}

std::string cupti_advice(int driver_major) {
  return fmt::format(
      "install the CUPTI of CUDA {0} or older (`pip install {1}`, or the toolkit's cuda-cupti "
      "package), or give its path in {2}",
      driver_major,
      driver_major >= 13 ? fmt::format("'nvidia-cuda-cupti=={}.*'", driver_major)
                         : fmt::format("nvidia-cuda-cupti-cu{}", driver_major),
      kCuptiVariable);
}

}  // namespace accelscope::inject
