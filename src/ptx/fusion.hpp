#pragma once

#include <set>
#include <vector>

#include "ptx/flow.hpp"

namespace accelscope::ptx {

/// The assembler fuses a multiply and an add that have no rounding mode, which changes the last bit
/// of the sum. It does so only within a basic block, and after its own unrolling. So a branch that
/// we add between the two could change a result.
class Fusion {
 public:
  Fusion(const Function& kernel, const Flow& flow);

  /// Whether a product that may be fused is under way just before this statement.
  [[nodiscard]] bool spans(Flow::Index statement) const { return spans_[statement]; }
  /// Whether a register holds such a product, in any type. One more use of it stops the fusing.
  [[nodiscard]] bool is_product(std::string_view name) const { return converted_.contains(name); }
  /// Whether unrolling this loop could bring such a product together with its add.
  [[nodiscard]] bool rests_on_unrolling(const Flow::Loop& loop) const;

 private:
  const Function& kernel_;
  const Flow& flow_;
  std::vector<bool> spans_;  // Also for the kernel's end.
  std::set<std::string_view> converted_;
};

/// Whether it has a multiply and an add that the assembler may fuse.
[[nodiscard]] bool may_fuse(const Function& function);
/// Whether its compiler left anything for the assembler to fuse, which it does only where fusing is
/// on. Inline assembly does not count, since that is the same either way.
[[nodiscard]] bool was_compiled_to_fuse(const Module& module);
/// Its text, on the same lines, with a rounding mode on all that could be fused.
[[nodiscard]] std::string without_fusing(const Module& module);

}  // namespace accelscope::ptx
