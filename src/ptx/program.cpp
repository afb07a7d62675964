#include "ptx/program.hpp"

#include <algorithm>

#include "ptx/fusion.hpp"

namespace accelscope::ptx {

Program::Program(std::string text, Fusing fusing, Places places)
    : text_(std::move(text)), fusing_(fusing), places_(std::move(places)) {
  // A cubin ends each line with a zero byte.
  std::ranges::replace(text_, '\0', '\n');
  module_.emplace(text_);
  if (fusing_ == Fusing::unknown && was_compiled_to_fuse(*module_)) fusing_ = Fusing::on;
  if (fusing_ == Fusing::off) module_.emplace(text_ = without_fusing(*module_));
  if (places_.empty()) places_ = places_in(*module_);
}

const Function* Program::kernel(std::string_view name) const {
  const auto found = std::ranges::find(module_->functions, name, &Function::name);
  return found != module_->functions.end() && found->is_kernel ? &*found : nullptr;
}

}  // namespace accelscope::ptx
