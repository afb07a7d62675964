#pragma once

// Who owns a ring.

#include "launch.hpp"
#include "packet.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

constexpr u32 kSpareProbes = 4;

ACCELSCOPE_INLINE u32 low_word(const void* address) {
  return static_cast<u32>(reinterpret_cast<u64>(address));
}

/// Opaque, or each field's offset is or-ed in and takes two registers.
ACCELSCOPE_INLINE Staging* staging_of(u64* next) {
  return reinterpret_cast<Staging*>(
      warp::opaque(reinterpret_cast<u64>(next) & ~u64{kStagingBytes - 1}));
}

/// Spreads lanes over a range of rings. A lane always gets the same one.
ACCELSCOPE_INLINE u32 ring_for_lane(u32 rings, u32 salt, Owner owner) {
  const u32 key = static_cast<u32>(warp::block()) * 1031 + owner.thread + salt * 104729;
  return static_cast<u32>(u64{key * 2654435769U} * rings >> 32);
}

ACCELSCOPE_INLINE bool try_claim(Staging* staging, Team team) {
  const u64 lock = team.agreed(warp::set_bits_if(team.leads(), &staging->ring.lock, kBusy));
  if ((lock & kBusy) != 0) return false;
  warp::store(&staging->ring.cursors.head, cursors_in(lock).head);
  warp::store(&staging->ring.cursors.tail, cursors_in(lock).tail);
  return true;
}

/// The ring of a warp's slot. The hardware's numbers are only hints, so there may be none.
struct Home {
  u32 ring;
  bool exists;

  template <class Reader = InMemory>
  ACCELSCOPE_INLINE static Home of(const Control* control, Owner owner, Reader reader = {}) {
    const u32 per_sm = reader.load(&control->warps_per_sm);
    const u32 slot = owner.team.agreed(warp::slot_in_sm());
    const u32 ring = warp::sm() * per_sm + slot;
    return {ring, slot < per_sm && ring < reader.load(&control->home_rings)};
  }
};

/// The warp slot's own ring, else a spare, else null. It never waits: an owner may be at a barrier.
ACCELSCOPE_INLINE Staging* claim_ring(const Control* control, Owner owner) {
  auto [ring, valid] = Home::of(control, owner);
  ACCELSCOPE_NO_UNROLL
  for (u32 probe = 0; probe <= kSpareProbes; ++probe) {
    Staging* staging = warp::load(&control->staging) + ring;
    if (valid && try_claim(staging, owner.team)) return staging;
    const u32 spares = warp::load(&control->spare_rings);
    ring = warp::load(&control->home_rings) + ring_for_lane(spares, probe, owner);
    valid = spares != 0;
  }
  return nullptr;
}

/// A ring for one packet. Its holder runs no user code and waits for the host alone.
ACCELSCOPE_INLINE Staging* borrow_ring(const Control* control, Owner owner) {
  const u32 ring = ring_for_lane(warp::load(&control->lent_rings), 0, owner) +
                   warp::load(&control->home_rings) + warp::load(&control->spare_rings);
  Staging* staging = warp::load(&control->staging) + ring;
  ACCELSCOPE_NO_UNROLL
  while (!try_claim(staging, owner.team)) warp::nap();
  return staging;
}

ACCELSCOPE_INLINE u32 identity_of(u64 handle, Owner owner) {
  return owner.warp_index() | owner.team.leader() << kLaneShift |
         static_cast<u32>(warp::opaque(handle) >> kFlowShift) << kIdentityFlowShift;
}

ACCELSCOPE_INLINE u32 start_track(Staging* staging, u64 handle, u64 launch, Owner owner) {
  warp::store(&staging->header.extent, 0U);
  warp::store(&staging->header.identity, identity_of(handle, owner));
  warp::store(&staging->header.block, warp::block());
  warp::store(&staging->header.launch, launch & ~kLapBit);
  return set_anchor(&staging->header.start);
}

/// One event: a tag, and a further word if the tag is extended.
struct Entry {
  u32 tag;
  u64 payload;
};

/// The lap bit takes the top of the word, so the value's top bit travels in the tag.
ACCELSCOPE_INLINE Entry with_value(u32 tag, u64 value) {
  return {tag | (value >> 63 != 0 ? kValueTop : 0), value & ~kLapBit};
}

ACCELSCOPE_INLINE void stage_if(bool wanted, u64 at, u64 now, Entry entry, bool extended,
                                u32 pattern = warp::kStampPattern) {
  warp::stage_if(wanted, at, warp::stamp(now, entry.tag, pattern));
  if (extended) warp::stage_if(wanted, at + 8, entry.payload);
}

/// An anchor's cycles in the high half, and kStampPattern in the low.
ACCELSCOPE_INLINE u32 anchor_mark(u32 cycles) {
  return ((cycles >> 16) - 1) << 16 | warp::kStampPattern;
}
ACCELSCOPE_INLINE bool is_old(u64 now, u32 mark) {
  return static_cast<u32>(now) - mark >= kAnchorCycles;
}

/// What a lane keeps in registers.
struct Cursor {
  u64 next;      ///< The address of the next record. In a lane with no ring it means nothing.
  u32 limit;     ///< Staging is full when the low word of `next` gets here. Odd if there is a ring.
  u32 anchored;  ///< The last anchor's mark.

  ACCELSCOPE_INLINE bool has_ring() const { return (limit & 1) != 0; }
  ACCELSCOPE_INLINE bool is_empty() const {
    return next % kStagingBytes == sizeof(RingState) + sizeof(Header);
  }
  ACCELSCOPE_INLINE bool is_full() const { return static_cast<u32>(next) >= limit; }

  /// Returns the event's stamp.
  ACCELSCOPE_INLINE u64 append_if(bool wanted, Entry entry, bool extended) {
    const u64 now = warp::cycles();
    const u32 bytes = extended ? 16 : 8;
    // Advancing first spares a wait for the store to read its address.
    next = warp::advance_if(wanted, next, bytes);
    stage_if(wanted, next - bytes, now, entry, extended, anchored);
    return now;
  }

  /// For an entry that went with the last packet. Its store then lands in the next header, where
  /// it does no harm, and the common path needs no flag.
  ACCELSCOPE_INLINE void discard_next_if(bool wanted, bool extended) {
    next = warp::advance_if(wanted, next, extended ? -16U : -8U);
  }

  /// An old anchor makes the next test for room fail. Testing it at once would stall on the clock.
  ACCELSCOPE_INLINE void note_time(u64 now) {
    limit = warp::low_bit_if(is_old(now, anchored), limit);
  }
};

/// A few lanes send slowly, so they send less at a time and disturb the kernel less.
ACCELSCOPE_INLINE Cursor cursor_at_start(Staging* staging, u32 batch, u32 anchored, Team team) {
  constexpr u32 kSmallBatch = 40;
  if (warp::kLanes > 1 && team.size() < 8 && batch > kSmallBatch) batch = kSmallBatch;
  return {reinterpret_cast<u64>(staging->records), low_word(staging->records) + batch * 8 - 7,
          anchor_mark(anchored)};
}

/// How many words to take off one packet of this size. SMs must send at different times, or they
/// would meet on the link for ever. Short blocks have but one packet, so it stays half full.
ACCELSCOPE_INLINE u32 stagger(u32 bytes) { return bytes * (warp::sm() * 37 % 64) / 1024; }

/// Claims a ring for a selected warp.
ACCELSCOPE_INLINE Cursor open_track(u64 handle, u32 block_ordinal, Owner owner) {
  const Control* control = control_of(handle);
  const u32 batch = warp::load(&control->batch);
  LaunchClues clues(control, block_ordinal, owner);
  Staging* staging = claim_ring(control, owner);
  const u64 launch = clues.identify(owner);
  if (staging == nullptr) return {0, 0, 0};
  Cursor cursor =
      cursor_at_start(staging, batch, start_track(staging, handle, launch, owner), owner.team);
  cursor.limit -= stagger(cursor.limit + 7 - low_word(staging->records)) * 8;
  return cursor;
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
