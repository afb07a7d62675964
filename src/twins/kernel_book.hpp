#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "drivers/cuda_modules.hpp"
#include "ptx/image.hpp"

namespace accelscope::twins {

class Twin;

/// What a module or a library was loaded from.
class Image {
 public:
  [[nodiscard]] static std::shared_ptr<Image> at(const void* start);
  [[nodiscard]] static std::shared_ptr<Image> in_file(const char* path);
  /// One whose kernels can have no twins.
  [[nodiscard]] static std::shared_ptr<Image> refused(std::string reason);

  /// Parses it when first asked. Throws with the reason if it has no such PTX for that device.
  [[nodiscard]] const ptx::Program& program_with(std::string_view kernel, std::uint32_t capability);
  /// Of all its bytes. Throws with the reason if it can have no twins.
  [[nodiscard]] std::uint64_t checksum();

 private:
  struct Parsed {
    std::list<ptx::Program> programs;
    std::string failure;  ///< Kept, since an image without PTX is asked about for each kernel.
  };

  [[nodiscard]] std::string_view bytes() const;
  [[nodiscard]] const std::list<ptx::Program>& programs_for(std::uint32_t capability);

  const void* start_ = nullptr;  // In a shared library, which keeps it while the module lives.
  std::string bytes_;
  std::string failure_;
  std::optional<std::uint64_t> checksum_;
  std::map<std::uint32_t, Parsed> parsed_;
};

/// A kernel of the program, whichever handles lead to it.
struct Kernel {
  std::string name;
  std::shared_ptr<Image> image;  ///< Null if its loading was not seen.
  const void* module = nullptr;  ///< Or its library.
  cuda::Kernel in_library = nullptr;

  // These belong to the recording that is under way.
  std::optional<bool> is_wanted;
  std::uint64_t launches = 0;
  /// By whether sheets are offered too. Null where it can have none.
  std::map<std::pair<cuda::Context, bool>, std::shared_ptr<Twin>> twins;
};

/// Follows the program's modules and functions. Not thread-safe.
class KernelBook {
 public:
  void add_module(const void* module, std::shared_ptr<Image> image);
  /// For a library's module in one context.
  void add_part(const void* module, const void* library);
  void remove_module(const void* module);

  void add_kernel(const void* handle, const void* module, const char* name, bool is_in_library);
  void add_alias(const void* function, const void* kernel);

  /// Makes an entry for a handle that was got unseen, if `name` is not null.
  [[nodiscard]] std::shared_ptr<Kernel> find(const void* handle, const char* name);
  /// Leaves only what says where each kernel comes from.
  void forget_twins();

 private:
  struct Loaded {
    std::shared_ptr<Image> image;
    const void* owner = nullptr;  // The module itself, or its library.
  };

  std::unordered_map<const void*, Loaded> modules_;
  std::unordered_map<const void*, std::shared_ptr<Kernel>> kernels_;
};

}  // namespace accelscope::twins
