#pragma once

// Pasted PTX loads the control block when it opens, four bytes in each lane, and looks at it only
// when it sends.

#include "inline_state.cuh"

namespace accelscope::inline_ptx {

ACCELSCOPE_INLINE void load_control() {
  const Control* control = control_of(handle());
  ACCELSCOPE_SET32(control_word, warp::peek_if(control != nullptr, &control->recording + lane()));
}

/// After its first packet a warp needs its copy no more, so that can hold a mark.
constexpr u32 kBegun = ~0U;
ACCELSCOPE_INLINE void mark_begun() { ACCELSCOPE_SET32(control_word, kBegun); }

/// Shuffles that nothing uses are left out, and the others are all under way together.
ACCELSCOPE_INLINE Control settings_at_opening() {
  const u32 mine = ACCELSCOPE_GET32(control_word);
  u32 words[warp::kLanes];
  ACCELSCOPE_UNROLL
  for (u32 i = 0; i < warp::kLanes; ++i)
    asm("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(words[i]) : "r"(mine), "r"(i));
  Control settings;
  memcpy(&settings, words, sizeof words);
  return settings;
}

/// Reads such settings.
struct InRegisters {
  ACCELSCOPE_INLINE u32 peek(const u32* field) const { return *field; }
  template <class T>
  ACCELSCOPE_INLINE T load(const T* field) const {
    return *field;
  }
};

ACCELSCOPE_INLINE u32 ordinal_at_opening(const Control& settings, Owner owner) {
  return selected_ordinal(control_of(handle()), owner, &settings, InRegisters{});
}

/// What two votes tell of the settings, which spares most warps the shuffles.
class Glance {
 public:
  ACCELSCOPE_INLINE Glance() {
    const u32 word = ACCELSCOPE_GET32(control_word);
    const u32 warp_bit = 1U << threadIdx.x / warp::kLanes;
    set_ = whole_warp().ballot((word & (lane() == 0 ? ~0U : warp_bit)) != 0);
    is_fresh_ = (whole_warp().ballot(word == kVersion) & 1) != 0;
  }

  /// The session was recording, and the warp has sent nothing yet.
  ACCELSCOPE_INLINE bool is_fresh() const { return is_fresh_; }
  ACCELSCOPE_INLINE bool is_surely_idle() const { return (set_ & (is_fresh_ ? kInMask : 1)) == 0; }
  ACCELSCOPE_INLINE bool is_surely_selected() const {
    return is_fresh_ & ((~set_ & (kInMask | 1U << kWholeGridWord)) == 0);
  }

 private:
  static constexpr u32 kInMask = 1U << kWarpMaskWord;

  u32 set_;
  bool is_fresh_;
};

}  // namespace accelscope::inline_ptx
