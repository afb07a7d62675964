#include "twins/kernel_book.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "trace/format/format.hpp"

namespace accelscope::twins {
namespace {

constexpr std::size_t kMostImageBytes = std::size_t{1} << 30;

bool is_in_a_library(const void* address) {
  Dl_info where{};
  return dladdr(address, &where) != 0;
}

}  // namespace

// A framework loads hundreds of megabytes of fatbins from its libraries, which are not copied.
std::shared_ptr<Image> Image::at(const void* start) {
  auto image = std::make_shared<Image>();
  try {
    const std::string_view bytes = ptx::image_at(start);
    if (bytes.data() != start && is_in_a_library(bytes.data())) {
      image->start_ = start;
    } else {
      image->bytes_ = bytes;
    }
  } catch (const Error& error) {
    image->failure_ = error.what();
  }
  return image;
}

std::shared_ptr<Image> Image::in_file(const char* path) {
  auto image = std::make_shared<Image>();
  try {
    image->bytes_ = read_file(path, kMostImageBytes);
  } catch (const Error& error) {
    image->failure_ = error.what();
  }
  return image;
}

std::shared_ptr<Image> Image::refused(std::string reason) {
  auto image = std::make_shared<Image>();
  image->failure_ = std::move(reason);
  return image;
}

std::string_view Image::bytes() const {
  if (!failure_.empty()) fail(ErrorCode::unsupported, "{}", failure_);
  return start_ != nullptr ? ptx::image_at(start_) : bytes_;
}

std::uint64_t Image::checksum() {
  if (!checksum_) checksum_ = trace::checksum(bytes());
  return *checksum_;
}

const std::list<ptx::Program>& Image::programs_for(std::uint32_t capability) {
  auto found = parsed_.find(capability);
  if (found == parsed_.end()) {
    Parsed parsed;
    try {
      parsed.programs = ptx::programs_in(bytes(), capability);
    } catch (const Error& error) {
      parsed.failure = error.what();
    }
    found = parsed_.emplace(capability, std::move(parsed)).first;
  }
  if (!found->second.failure.empty()) fail(ErrorCode::unsupported, "{}", found->second.failure);
  return found->second.programs;
}

const ptx::Program& Image::program_with(std::string_view kernel, std::uint32_t capability) {
  const std::list<ptx::Program>& programs = programs_for(capability);
  const auto holds_it = [&](const ptx::Program& each) { return each.kernel(kernel) != nullptr; };
  const auto found = std::ranges::find_if(programs, holds_it);
  if (found == programs.end())
    fail(ErrorCode::unsupported, "its module's PTX does not hold it; build it with -lineinfo");
  // A template's kernel is in each file that uses it, and each may have had other options.
  if (std::any_of(std::next(found), programs.end(), holds_it))
    fail(ErrorCode::unsupported, "it is in several of the files that were linked");
  return *found;
}

void KernelBook::add_module(const void* module, std::shared_ptr<Image> image) {
  remove_module(module);  // One that went with its context may have had this handle.
  modules_[module] = {std::move(image), module};
}

void KernelBook::add_part(const void* module, const void* library) {
  if (const auto found = modules_.find(library); found != modules_.end())
    modules_[module] = Loaded(found->second);
}

void KernelBook::remove_module(const void* module) {
  if (modules_.erase(module) == 0) return;
  std::erase_if(modules_, [&](const auto& entry) { return entry.second.owner == module; });
  std::erase_if(kernels_, [&](const auto& entry) { return entry.second->module == module; });
}

void KernelBook::add_kernel(const void* handle, const void* module, const char* name,
                            bool is_in_library) {
  const Loaded& loaded = modules_.try_emplace(module, nullptr, module).first->second;
  std::shared_ptr<Kernel>& kernel = kernels_[handle];
  if (kernel && kernel->name == name && kernel->image == loaded.image) return;
  kernel = std::make_shared<Kernel>(Kernel{name, loaded.image, loaded.owner});
  if (is_in_library) kernel->in_library = static_cast<cuda::Kernel>(const_cast<void*>(handle));
}

void KernelBook::add_alias(const void* function, const void* kernel) {
  if (std::shared_ptr<Kernel> known = find(kernel, nullptr)) kernels_[function] = std::move(known);
}

// A handle may have passed to another kernel unseen, so the name must agree too.
std::shared_ptr<Kernel> KernelBook::find(const void* handle, const char* name) {
  const auto found = kernels_.find(handle);
  if (found != kernels_.end() && (name == nullptr || found->second->name == name))
    return found->second;
  if (name == nullptr) return nullptr;
  return kernels_[handle] = std::make_shared<Kernel>(Kernel{name});
}

void KernelBook::forget_twins() {
  for (const auto& [handle, kernel] : kernels_) {
    kernel->is_wanted.reset();
    kernel->launches = 0;
    kernel->twins.clear();
  }
}

}  // namespace accelscope::twins
