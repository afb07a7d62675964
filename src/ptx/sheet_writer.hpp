#pragma once

#include "ptx/edits.hpp"
#include "ptx/module.hpp"
#include "recording/sheet_layout.hpp"

namespace accelscope::ptx {

/// Writes the PTX with which each warp fills its row of a sheet. It takes no branch, loads
/// nothing, and keeps no register while the kernel's own code runs.
class SheetWriter {
 public:
  explicit SheetWriter(recording::SheetLayout layout) : layout_(std::move(layout)) {}

  [[nodiscard]] const recording::SheetLayout& layout() const { return layout_; }

  static void add_parameter(const Function& kernel, Edits& edits);
  [[nodiscard]] std::string start() const;
  [[nodiscard]] std::string take_role(std::string_view name) const;
  /// The sums are in `accelscope_sum0` and on: one in each, or with `by_lane` one in each lane.
  [[nodiscard]] std::string end(bool by_lane) const;

 private:
  [[nodiscard]] std::string in_row(std::string_view code) const;

  recording::SheetLayout layout_;
};

}  // namespace accelscope::ptx
