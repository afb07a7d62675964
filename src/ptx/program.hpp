#pragma once

#include <optional>

#include "ptx/assembly.hpp"
#include "ptx/module.hpp"
#include "ptx/places.hpp"

namespace accelscope::ptx {

/// The PTX of one source file, and where its lines came from.
class Program {
 public:
  /// Without `places`, the text's own directives give them. Throws `bad_input`.
  explicit Program(std::string text, Fusing fusing = Fusing::on, Places places = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  [[nodiscard]] const Module& module() const { return *module_; }
  [[nodiscard]] const Places& places() const { return places_; }
  /// Where it is off, the PTX has been given rounding modes to the same effect.
  [[nodiscard]] Fusing fusing() const { return fusing_; }
  /// Null if there is none.
  [[nodiscard]] const Function* kernel(std::string_view name) const;

 private:
  std::string text_;
  Fusing fusing_;
  Places places_;
  std::optional<Module> module_;
};

}  // namespace accelscope::ptx
