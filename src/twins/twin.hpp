#pragma once

#include "twins/kernel_book.hpp"
#include "twins/request.hpp"

namespace accelscope::twins {

/// A kernel's twin, loaded into the current context.
class Twin {
 public:
  /// With the sites that were asked for, or with fewer if those would disturb it. Throws with the
  /// reason if it can have none.
  Twin(const Kernel& kernel, cuda::Function original, const cuda::Shape& shape,
       const Request& request, bool is_offered_sheets, std::uint32_t capability);
  Twin(const Twin&) = delete;
  Twin& operator=(const Twin&) = delete;

  /// Gives it the handle and the original's variables, and waits for that on `stream`.
  void link(Timeline timeline, cuda::Stream stream) const;
  /// Gives it the original's attributes as they now are. Throws if it must not take this launch.
  void match(const cuda::Shape& shape) const;
  [[nodiscard]] bool has_constants() const { return !loaded_.copied.empty(); }
  /// Queues copies of the original's constant variables.
  void copy_constants(cuda::Stream stream) const;

  [[nodiscard]] cuda::Function function() const { return loaded_.function; }
  /// Null if it writes to logs. Else it takes a sheet, after this many parameters.
  [[nodiscard]] const std::shared_ptr<const ptx::SheetLayout>& sheet() const {
    return loaded_.sheet;
  }
  [[nodiscard]] std::uint32_t parameter_count() const { return loaded_.parameter_count; }
  /// What its reader should know, or empty.
  [[nodiscard]] const std::string& note() const { return note_; }

 private:
  /// The module is left to its context: unloading it would wait for every kernel.
  struct Loaded {
    cuda::Module module = nullptr;
    cuda::Function function = nullptr;
    ptx::SiteKinds kinds;
    std::vector<std::string> linked;
    std::vector<std::string> copied;
    std::vector<std::string> left_out;  ///< Sites.
    std::uint32_t parameter_count = 0;
    std::shared_ptr<const ptx::SheetLayout> sheet;
    std::string disturbance;  ///< Such as "spills registers".
  };

  [[nodiscard]] Loaded load(const Kernel& kernel, const cuda::Shape& shape, const Request& request,
                            ptx::ProbeOptions probes, std::uint32_t capability) const;
  void match(cuda::Function twin, const cuda::Shape& shape) const;
  [[nodiscard]] std::pair<cuda::Address, std::size_t> variable_of_original(
      const std::string& name) const;

  cuda::Function original_;
  Loaded loaded_;
  std::string note_;
};

}  // namespace accelscope::twins
