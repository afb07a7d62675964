#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ptx/assembly.hpp"
#include "ptx/module.hpp"
#include "ptx/places.hpp"

namespace accelscope::ptx {

/// The PTX behind a module that a program loads, and where its lines came from.
class Program {
 public:
  /// From PTX, a cubin or a fatbin. Of a fatbin it takes the PTX of the code that a device of this
  /// compute capability runs, or with 0 of the newest.
  ///
  /// Throws `unsupported` with the way out if there is no such PTX, and else `bad_input`.
  explicit Program(std::string_view image, std::uint32_t capability = 0);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  [[nodiscard]] const Module& module() const { return *module_; }
  [[nodiscard]] const Places& places() const { return places_; }
  /// Where it is off, the PTX has been given rounding modes to the same effect.
  [[nodiscard]] Fusing fusing() const { return fusing_; }
  /// Null if there is none.
  [[nodiscard]] const Function* kernel(std::string_view name) const;

 private:
  void read_cubin(std::string_view cubin, std::string_view advice);
  void read_fatbin(std::string_view fatbin, std::uint32_t capability);

  std::string text_;
  Places places_;
  Fusing fusing_ = Fusing::on;
  std::optional<Module> module_;
};

/// Whether it is ELF or a fatbin, and so no PTX.
[[nodiscard]] bool is_binary(std::string_view bytes);

/// The images in a file. A program or library has one for each CUDA source file.
[[nodiscard]] std::vector<std::string_view> images_in(std::string_view file);

/// An image as the driver takes it, which comes with no length.
[[nodiscard]] std::string_view image_at(const void* start);

}  // namespace accelscope::ptx
