#include "stacks/modules.hpp"

#include <link.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace accelscope::stacks {
namespace {

int add_module(dl_phdr_info* info, std::size_t /*size*/, void* list) {
  Module module{.path = info->dlpi_name, .bias = info->dlpi_addr, .start = UINTPTR_MAX};
  std::error_code ignored;
  if (module.path.empty()) module.path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    module.start = std::min(module.start, module.bias + segment.p_vaddr);
    module.end = std::max(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
  }
  static_cast<std::vector<Module>*>(list)->push_back(std::move(module));
  return 0;
}

}  // namespace

std::string_view Module::library() const {
  constexpr std::string_view kPackages = "-packages/";
  const std::size_t folder =
      name().find(".cpython-") != std::string::npos ? path.rfind(kPackages) : std::string::npos;
  if (folder == std::string::npos) return name();
  const std::string_view package = std::string_view(path).substr(folder + kPackages.size());
  return package.substr(0, package.find_first_of("/."));
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  dl_iterate_phdr(add_module, &modules);
  return modules;
}

std::optional<Module> module_at(const void* address) {
  for (Module& module : loaded_modules()) {
    if (module.holds(reinterpret_cast<std::uintptr_t>(address))) return std::move(module);
  }
  return std::nullopt;
}

}  // namespace accelscope::stacks
