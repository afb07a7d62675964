#pragma once

// Copying a packet from staging to its ring. On the way, each name's location becomes its slot.

#include "names.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

ACCELSCOPE_INLINE u32 padded(u32 size) { return (size + kLineWords - 1) & ~(kLineWords - 1); }

ACCELSCOPE_INLINE u64* word_of(Staging* staging, u32 index) {
  return reinterpret_cast<u64*>(&staging->header) + index;
}

/// A ring, as its producer writes it. Positions count words, and need not be wrapped.
struct RingSlots {
  u64* slots;
  u32 words;

  ACCELSCOPE_INLINE static RingSlots of(const Staging* staging) {
    return {warp::load(&staging->ring.slots), warp::load(&staging->ring.ring_words)};
  }
  ACCELSCOPE_INLINE u64* at(u32 position) const { return slots + (position & (words - 1)); }
  /// Takes the high half of a word.
  ACCELSCOPE_INLINE u32 with_lap(u32 high, u32 position) const {
    return warp::with_top_bit_of(high, ~position << warp::leading_zeros(words));
  }
  ACCELSCOPE_INLINE void send_if(bool wanted, u32 position, u64 word) const {
    const u32 high = with_lap(static_cast<u32>(word >> 32), position);
    warp::send_if(wanted, at(position), u64{high} << 32 | static_cast<u32>(word));
  }
};

/// Copies the first `size` words, and the padding. False if a name is not in its first slot: some
/// words are then left out.
ACCELSCOPE_INLINE bool copy_known(const Control* control, Staging* staging, u32 size, Team team) {
  u32 differences = 0;
  u32 first = 0;
  ACCELSCOPE_NO_UNROLL
  do {
    // Lanes past the end send the last pair again, which is cheaper than leaving them out.
    const u32 index = warp::least(first + 2 * team.rank(), padded(size) - 2);
    warp::Pair pair = warp::load_pair(word_of(staging, index));
    const u32* table = warp::load(&control->name_hashes);
    ACCELSCOPE_UNROLL
    for (u32& high : pair.high) {
      const u32 hash = warp::hash_if_unresolved(high);
      const u32 slot = first_name_slot(hash);
      warp::resolve(high, slot, hash, warp::peek(table + slot), differences);
    }
    // Loading these again each time costs little, and leaves the registers to the kernel.
    const RingSlots ring = RingSlots::of(staging);
    const u32 position = warp::load(&staging->ring.cursors.head) + index;
    ACCELSCOPE_UNROLL
    for (u32& high : pair.high) high = ring.with_lap(high, position);
    warp::send_pair_if(differences == 0, ring.at(position), pair);
    first += 2 * team.size();
  } while (first < padded(size));
  return team.ballot(differences != 0) == 0;
}

/// A word that is sent twice is the same both times, so the host cannot tell.
ACCELSCOPE_INLINE void copy_packet(const Control* control, Staging* staging, u32 size, Team team) {
  // Stale words in the padding must not pass for names.
  ACCELSCOPE_NO_UNROLL
  for (u32 first = size; first < padded(size); first += team.size()) {
    const u32 index = first + team.rank();
    warp::stage_if(index < padded(size), reinterpret_cast<u64>(word_of(staging, index)), 0);
  }
  ACCELSCOPE_NO_UNROLL
  for (;;) {
    team.sync();
    if (ACCELSCOPE_LIKELY(copy_known(control, staging, size, team))) break;
    ACCELSCOPE_NO_UNROLL
    for (u32 first = 0; first < size; first += team.size()) {
      const u32 index = first + team.rank();
      const u32 high = warp::high_half_if(index < size, word_of(staging, index));
      warp::store_high_half_if(index < size, word_of(staging, index),
                               with_slot(control, high, team));
    }
  }
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
