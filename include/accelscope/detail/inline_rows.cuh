#pragma once

// Where pasted PTX keeps a warp's next packet: word i is in the local memory of lane i % 32. So
// recording needs no ring until it sends.

#include "inline_state.cuh"

namespace accelscope::inline_ptx {

constexpr u32 kRows = 32;
constexpr u32 kLastWord = kRows * warp::kLanes - 1;
static_assert(kHeaderWords + kMaxBatch + kMaxExcess <= kLastWord);

// Places in the header.
constexpr u32 kBlockWord = 1;
constexpr u32 kLaunchWord = 2;
constexpr u32 kStartAnchorWord = 4;
constexpr u32 kEndAnchorWord = 6;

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

/// What an entry takes, and what it stands for.
struct Size {
  u32 words;
  u32 events;
};

struct Rows {
  /// Counts down from kLastWord, less the lanes above this one. So it is a multiple of 32 when the
  /// next word is this lane's, and then tells its row too. Words beyond the last are only counted.
  u32 countdown;
  u32 surplus;   ///< Words less events, modulo 2^32.
  u32 limit;     ///< An event that finds this many words sends them.
  u32 anchored;  ///< The start anchor's mark.

  ACCELSCOPE_INLINE static Rows load() {
    return {ACCELSCOPE_GET32(countdown), ACCELSCOPE_GET32(surplus), ACCELSCOPE_GET32(limit),
            ACCELSCOPE_GET32(anchored)};
  }
  ACCELSCOPE_INLINE void save() const {
    ACCELSCOPE_SET32(countdown, countdown);
    ACCELSCOPE_SET32(surplus, surplus);
    ACCELSCOPE_SET32(limit, limit);
    ACCELSCOPE_SET32(anchored, anchored);
  }

  /// A packet with nothing but its start anchor.
  ACCELSCOPE_INLINE void restart(Anchor start) {
    const u64 other = lane() == kStartAnchorWord + 1 ? start.cycles : 0;
    store_local_if(true, (kRows - 1) * 8, lane() == kStartAnchorWord ? start.nanoseconds : other);
    countdown = kEmpty + lane();
    surplus = 0;
    anchored = anchor_mark(static_cast<u32>(start.cycles));
  }

  ACCELSCOPE_INLINE u32 words() const { return kEmpty - whole_warp().agreed(countdown); }
  /// True in the first lane at least, if the limit has been reached.
  ACCELSCOPE_INLINE bool is_full() const {
    return static_cast<int>(kEmpty - limit - countdown) >= 0;
  }

  /// Returns the event's stamp.
  ACCELSCOPE_INLINE u64 append(Entry entry, Size size) {
    const u64 now = warp::cycles();
    put(warp::stamp(now, entry.tag, anchored));
    if (size.words == 2) put(entry.payload);
    surplus += size.words - size.events;
    return now;
  }

  ACCELSCOPE_INLINE void append_if(bool wanted, u32 tag) {
    put(warp::stamp(warp::cycles(), tag), wanted);
  }

  /// For an entry that went with the last packet. It then lands where the end anchor will go.
  ACCELSCOPE_INLINE void discard_next(Size size) {
    countdown += size.words;
    surplus -= size.words - size.events;
  }

  /// Fills the last row with zeros. The cache cannot answer for a row that is only partly written.
  ACCELSCOPE_INLINE void complete_row() const {
    store_local_if(countdown <= kLastWord, countdown / warp::kLanes * 8, 0);
  }

 private:
  static constexpr u32 kEmpty = kLastWord - kHeaderWords - (warp::kLanes - 1);

  ACCELSCOPE_INLINE void put(u64 word, bool wanted = true) {
    const bool is_mine = (countdown & ~((kRows - 1) * warp::kLanes)) == 0;
    store_local_if(wanted && is_mine, countdown / 4, word);
    countdown -= wanted ? 1 : 0;
  }
};

}  // namespace accelscope::inline_ptx
