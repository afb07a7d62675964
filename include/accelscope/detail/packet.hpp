#pragma once

// Flow control: making room for a packet in its ring, and moving the head past it.

#include "copy.hpp"

// Only Triton records laps, and other kernels are spared the test for them.
#ifndef ACCELSCOPE_HAS_LAPS
#define ACCELSCOPE_HAS_LAPS 0
#endif

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

// The steps below keep their state in the staging area, to leave the registers to the kernel.

ACCELSCOPE_INLINE Control* control_of(u64 handle) {
  return reinterpret_cast<Control*>(warp::opaque(handle) & kAddressMask);
}

ACCELSCOPE_INLINE Anchor read_anchor() {
  const u64 now = warp::cycles();
  return {warp::nanoseconds() & ~kLapBit, warp::stamp(now, warp::sm())};
}

/// Returns the cycle counter. Each word is stored at once, which spares registers.
ACCELSCOPE_INLINE u32 set_anchor(Anchor* anchor) {
  const u64 now = warp::cycles();
  warp::store(&anchor->nanoseconds, warp::nanoseconds() & ~kLapBit);
  warp::store(&anchor->cycles, warp::stamp(now, warp::sm()));
  return static_cast<u32>(now);
}

/// A free ring's lock holds its cursors.
ACCELSCOPE_INLINE u64 lock_holding(Cursors cursors) {
  return u64{cursors.tail} << 32 | cursors.head;
}
ACCELSCOPE_INLINE Cursors cursors_in(u64 lock) {
  return {static_cast<u32>(lock), static_cast<u32>(lock >> 32)};
}

ACCELSCOPE_INLINE u32 words_in_ring(const Staging* staging) {
  return (warp::load(&staging->ring.cursors.head) - warp::load(&staging->ring.cursors.tail)) &
         kCursorMask;
}

ACCELSCOPE_INLINE bool has_room(const Staging* staging, u32 size) {
  return words_in_ring(staging) + padded(size) <= warp::load(&staging->ring.ring_words);
}

/// Copies a full burst ring to the host. It is slow, and only needed if no sweep came in time.
ACCELSCOPE_INLINE void forward_burst(Staging* staging) {
  u32 position = warp::load_shared(&staging->ring.forwarded);
  ACCELSCOPE_NO_UNROLL
  for (; position != warp::load(&staging->ring.cursors.head);
       position = (position + 2) & kCursorMask) {
    const u32 index = position & (warp::load(&staging->ring.ring_words) - 1);
    warp::forward_pair(warp::load(&staging->ring.slots) + index,
                       warp::load(&staging->ring.host_slots) + index);
  }
  // A sweep must not find the ring free and this out of date.
  warp::store_shared(&staging->ring.forwarded, position);
  warp::fence();
}

/// Waits, for the host alone, until the ring has room. False if the packet must be dropped.
ACCELSCOPE_INLINE bool wait_for_room(Control* control, Staging* staging, u32 size, Team team) {
  ACCELSCOPE_NO_UNROLL
  for (;;) {
    const u32 tail = warp::load_shared(warp::load(&staging->ring.head_hint) + kMaxRings);
    warp::store(&staging->ring.cursors.tail, tail);
    // A profiler that replays a kernel puts the head back behind the tail.
    if (words_in_ring(staging) > kCursorMask / 2) {
      warp::store(&staging->ring.cursors.head, tail);
      warp::store_shared(&staging->ring.forwarded, tail);
    }
    if (has_room(staging, size)) return true;
    if (warp::load(&staging->ring.host_slots) != nullptr) forward_burst(staging);
    warp::store_shared(warp::load(&staging->ring.head_hint),
                       warp::load(&staging->ring.cursors.head));
    if (warp::load(&control->timeout) == 0) return false;

    // Once one wait has timed out, nobody waits again until the host shows life. Loads of one host
    // address queue up, so the heartbeat is read only then.
    const u32 gave_up_at = warp::load_shared(&control->gave_up_at);
    if (gave_up_at != 0) {
      if (gave_up_at == warp::load_shared(warp::load(&control->heartbeat))) return false;
      warp::swap_if(team.leads(), &control->gave_up_at, gave_up_at, 0);
    }
    warp::nap();
    const u32 waited = team.agreed(static_cast<u32>(
        (warp::nanoseconds() - warp::load(&staging->header.end.nanoseconds)) >> kTickShift));
    warp::store(&staging->header.stall, waited < kCursorMask ? waited : kCursorMask);
    if (waited > warp::load(&control->timeout)) {
      warp::store_shared(&control->gave_up_at, warp::load_shared(warp::load(&control->heartbeat)));
      return false;
    }
  }
}

/// The track's next packet reports them, if there is one.
ACCELSCOPE_INLINE void note_dropped(Control* control, Staging* staging, u32 events, bool last,
                                    Team team) {
  const u32 dropped = warp::load(&staging->header.dropped) + events;
  const u32 kept = last ? 0 : dropped > kCursorMask ? 1 : dropped;
  warp::add_if(kept != dropped && team.leads(), &control->dropped, dropped - kept);
  warp::store(&staging->header.dropped, kept);
  warp::store(&staging->header.stall, 0U);
}

ACCELSCOPE_INLINE u32 words_of(u64 record) {
  return (record >> kTagShift & kExtended) != 0 ? 2 : 1;
}

ACCELSCOPE_INLINE u32 events_in(u64 record) {
  return ACCELSCOPE_HAS_LAPS && is_lap(record) ? 2 : 1;
}

ACCELSCOPE_INLINE u32 count_events(const Staging* staging, u32 size) {
  u32 events = 0;
  ACCELSCOPE_NO_UNROLL
  for (u32 i = 0; i < size - kHeaderWords;) {
    const u64 record = warp::load(staging->records + i);
    i += words_of(record);
    events += events_in(record);
  }
  return events;
}

ACCELSCOPE_INLINE u32 extent_of(u32 size, bool last, u32 head) {
  return size | (last ? kLastPacket : 0) | head << kPositionShift;
}

/// Makes room and completes the header. Returns its size, or 0 if nothing is to be sent.
ACCELSCOPE_INLINE u32 seal_packet(Control* control, Staging* staging, u32 size, bool last,
                                  Team team) {
  const bool ready = has_room(staging, size) && size != kHeaderWords;
  u32 head = warp::load(&staging->ring.cursors.head);
  set_anchor(&staging->header.end);
  if (ACCELSCOPE_UNLIKELY(!ready)) {
    // An empty packet is only worth sending to end a track that has begun.
    const bool wanted = size != kHeaderWords || (last && warp::load(&staging->header.extent) != 0);
    if (!wanted || (!has_room(staging, size) && !wait_for_room(control, staging, size, team))) {
      note_dropped(control, staging, count_events(staging, size), last, team);
      return 0;
    }
    head = warp::load(&staging->ring.cursors.head);
  }
  warp::store(&staging->header.extent, extent_of(size, last, head));
  return size;
}

/// Returns the head after a packet, and now and then tells the host. A hint costs the link as much
/// as a short packet, and the host finds the rest by itself, later.
ACCELSCOPE_INLINE u32 advance_head(u32 old_head, u32 size, u32* hint, u32 hint_words) {
  const u32 head = (old_head + padded(size)) & kCursorMask;
  if ((head ^ old_head) >= hint_words) warp::store_shared(hint, head);
  return head;
}

/// Moves the head past the packet. After a track's last packet, gives the ring up.
ACCELSCOPE_INLINE void commit_packet(Staging* staging, u32 size, bool last) {
  const u32 old_head = warp::load(&staging->ring.cursors.head);
  const u32 hint_words = warp::load(&staging->ring.hint_words);
  u32* hint = warp::load(&staging->ring.head_hint);
  const u32 tail = warp::load(&staging->ring.cursors.tail);
  const u32 home_sm = warp::load(&staging->ring.home_sm);
  const u32 head = advance_head(old_head, size, hint, hint_words);
  if (head != old_head) {
    warp::store(&staging->ring.cursors.head, head);
    warp::store(&staging->header.dropped, 0U);
    warp::store(&staging->header.stall, 0U);
  }
  if (!last) return;
  // Owners on one SM share its L1, which orders their accesses.
  if (home_sm != warp::sm()) warp::fence();
  warp::unlock(&staging->ring.lock, lock_holding({head, tail}));
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
