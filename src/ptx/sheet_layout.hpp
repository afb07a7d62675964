#pragma once

// A sheet has a row for each warp of one launch, in order. It serves a twin that has few events,
// which then needs no log. The twin gets the address of the first row in two more parameters.
//
// Before the rows, one word has the launch's grid id. A row has an anchor for the warp's start and
// one for its end: the cycle counter, and then the SM above the global timer. After those come the
// cycle at which it took each role, or zero, and the sum of each wait. All but the roles is
// non-zero once the warp has ended.

#include <bit>
#include <string>
#include <vector>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::ptx {

/// The scope from a warp's start to its end.
constexpr const char* kWholeKernel = "kernel";
/// A sum counts 16 cycles at a time, so 32 bits hold half a minute.
constexpr protocol::u32 kSumShift = 4;

struct SheetLayout {
  static constexpr int kGridAt = -8;
  static constexpr std::size_t kStartAt = 0;
  static constexpr std::size_t kEndAt = 16;
  static constexpr protocol::u32 kNoWait = 1;  ///< Sums start from this.
  /// The smallest chunk, so that no row lies in two.
  static constexpr std::size_t kMostRowBytes = std::size_t{2} * protocol::kMarginBytes;

  std::vector<std::string> roles;  ///< These two are names as a list has them.
  std::vector<std::string> waits;

  [[nodiscard]] static std::size_t role_at(std::size_t role) { return kEndAt + 16 + 8 * role; }
  [[nodiscard]] std::size_t wait_at(std::size_t wait) const {
    return role_at(roles.size()) + 4 * wait;
  }
  [[nodiscard]] std::size_t row_bytes() const { return std::bit_ceil(wait_at(waits.size())); }
};

}  // namespace accelscope::ptx
