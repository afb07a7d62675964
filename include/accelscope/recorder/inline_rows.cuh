#pragma once

// Where pasted PTX keeps a warp's next packet: word i is in lane i % 32, the newest row of 32 is in
// registers, and full rows are in local memory. So recording needs no ring until it sends.
//
// Between two pastes the state lives in named PTX variables, which python/accelscope declares.
// Such warps never diverge.

#include "ring.hpp"

#define ACCELSCOPE_GET(type, name, constraint)              \
  [] {                                                      \
    type value;                                             \
    asm volatile("mov.b" name ";" : "=" constraint(value)); \
    return value;                                           \
  }()
#define ACCELSCOPE_GET32(name) ACCELSCOPE_GET(u32, "32 %0, accelscope_" #name, "r")
#define ACCELSCOPE_GET64(name) ACCELSCOPE_GET(u64, "64 %0, accelscope_" #name, "l")
#define ACCELSCOPE_SET32(name, value) asm volatile("mov.b32 accelscope_" #name ", %0;" ::"r"(value))
#define ACCELSCOPE_SET64(name, value) asm volatile("mov.b64 accelscope_" #name ", %0;" ::"l"(value))

namespace accelscope::inline_ptx {
using namespace recording;

constexpr u32 kRows = 32;
constexpr u32 kLastWord = kRows * warp::kLanes - 1;
constexpr u32 kStartAnchorWord = 4;
static_assert(kHeaderWords + kMaxBatch + kMaxExcess <= kLastWord);

ACCELSCOPE_INLINE Team whole_warp() { return {warp::kAllLanes, 0}; }
ACCELSCOPE_INLINE u64 handle() { return ACCELSCOPE_GET64(handle); }
ACCELSCOPE_INLINE u32 lane() { return ACCELSCOPE_GET32(lane); }

// Each lane has kRows words for the rows, last row first, and then one for the track.
ACCELSCOPE_INLINE void store_local_if(bool wanted, u32 offset, u64 word) {
  asm volatile(
      "{ .reg .pred p; .reg .b32 at; setp.ne.u32 p, %0, 0; mov.u32 at, accelscope_rows;"
      "  add.u32 at, at, %1; @p st.local.u64 [at], %2; }" ::"r"(static_cast<u32>(wanted)),
      "r"(offset), "l"(word));
}
ACCELSCOPE_INLINE u64 load_local_if(bool wanted, u32 offset) {
  u64 word = 0;
  asm volatile(
      "{ .reg .pred p; .reg .b32 at; setp.ne.u32 p, %1, 0; mov.u32 at, accelscope_rows;"
      "  add.u32 at, at, %2; @p ld.local.u64 %0, [at]; }"
      : "+l"(word)
      : "r"(static_cast<u32>(wanted)), "r"(offset));
  return word;
}

/// This lane's word of a stored row, or zero if that is beyond `size`.
ACCELSCOPE_INLINE u64 stored_word(u32 row, u32 size) {
  return load_local_if(row * warp::kLanes + lane() < size, (kRows - 1 - row) * 8);
}

struct Rows {
  u64 row;
  u32 left;      ///< kLastWord less the next word's index. Words beyond it are only counted.
  u32 payloads;  ///< Words that are the second of their event.
  u32 limit;     ///< An event that finds this many words sends them.
  u32 anchored;  ///< The start anchor's mark.

  ACCELSCOPE_INLINE static Rows load() {
    return {ACCELSCOPE_GET64(row), ACCELSCOPE_GET32(left), ACCELSCOPE_GET32(payloads),
            ACCELSCOPE_GET32(limit), ACCELSCOPE_GET32(anchored)};
  }
  ACCELSCOPE_INLINE void save() const {
    ACCELSCOPE_SET64(row, row);
    ACCELSCOPE_SET32(left, left);
    ACCELSCOPE_SET32(payloads, payloads);
    ACCELSCOPE_SET32(limit, limit);
    ACCELSCOPE_SET32(anchored, anchored);
  }

  /// A packet with nothing but its start anchor.
  ACCELSCOPE_INLINE void restart() {
    const Anchor start = read_anchor();
    row = lane() == kStartAnchorWord ? start.nanoseconds : start.cycles;
    left = kLastWord - kHeaderWords;
    payloads = 0;
    anchored = anchor_mark(static_cast<u32>(start.cycles));
  }

  ACCELSCOPE_INLINE u32 words() const { return kLastWord - kHeaderWords - left; }

  /// Returns the event's stamp.
  ACCELSCOPE_INLINE u64 append(Entry entry, bool extended) {
    const u64 now = warp::cycles();
    put(warp::stamp(now, entry.tag, anchored));
    if (extended) {
      put(entry.payload);
      ++payloads;
    }
    return now;
  }

  /// For an entry that went with the last packet. It then lands where the end anchor will go.
  ACCELSCOPE_INLINE void discard_next(bool extended) {
    left += extended ? 2 : 1;
    payloads -= extended ? 1 : 0;
  }

  ACCELSCOPE_INLINE void store_last_row() const {
    store_local_if(left <= kLastWord, left / warp::kLanes * 8, row);
  }

 private:
  ACCELSCOPE_INLINE void put(u64 word) {
    row = (~left ^ lane()) % warp::kLanes == 0 ? word : row;
    // Counting down lets one instruction tell that a row is complete and has a place.
    store_local_if((left & ~((kRows - 1) * warp::kLanes)) == 0, left / 4, row);
    --left;
  }
};

}  // namespace accelscope::inline_ptx
