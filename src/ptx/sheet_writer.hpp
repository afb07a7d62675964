#pragma once

#include "ptx/edits.hpp"
#include "ptx/module.hpp"
#include "ptx/sheet_layout.hpp"

namespace accelscope::ptx {

/// Writes the PTX with which each warp fills its row of a sheet. It takes no branch and waits for
/// no memory.
class SheetWriter {
 public:
  SheetWriter(const Function& kernel, SheetLayout layout)
      : kernel_(kernel), layout_(std::move(layout)) {}

  [[nodiscard]] const SheetLayout& layout() const { return layout_; }

  void add_parameters(Edits& edits) const;
  [[nodiscard]] std::string start() const;
  [[nodiscard]] std::string take_role(std::string_view name) const;
  /// The sums are in `accelscope_sum0` and on: one in each, or with `by_lane` one in each lane.
  [[nodiscard]] std::string end(bool by_lane) const;

 private:
  enum class Moment : std::uint8_t { start, role, end };

  [[nodiscard]] std::string find_number() const;
  [[nodiscard]] std::string in_row(Moment moment, std::string_view code) const;

  const Function& kernel_;
  SheetLayout layout_;
};

}  // namespace accelscope::ptx
