#pragma once

// What an event does when staging is full, or its lane has no ring.

#include "ring.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

/// What a lane asks of the slow path. The bits below these hold its entry's tag.
enum Request : u32 {
  kMakeRoom = 0,
  kRecord = 1U << 24,  ///< This lane has an entry. It goes with this packet if it cannot wait.
  kEnding = 2U << 24,  ///< The entry ends a span, so it must be stamped before the sending.
  kLeave = 4U << 24,   ///< Give up the ring.
  kSend = 8U << 24,    ///< This lane has a ring that is not yet sent.
};

/// Sends what is staged below `next`.
ACCELSCOPE_INLINE void send_packet(u64 handle, u64* next, bool last, Team team) {
  Staging* staging = staging_of(next);
  const u32 staged = low_word(next) % kStagingBytes / 8 - kHeaderWords;
  const u32 size = seal_packet(control_of(handle), staging, staged, last, team);
  if (size != 0) copy_packet(control_of(handle), staging, size, team);
  commit_packet(staging, size, last);
  if (!last) set_anchor(&staging->header.start);
}

/// For a ring that has just been sent.
ACCELSCOPE_INLINE Cursor rewound(u64 handle, u64* next, Team team) {
  return cursor_at_start(staging_of(next), warp::load(&control_of(handle)->batch),
                         static_cast<u32>(warp::cycles()), team);
}

/// For a lane that records without a ring.
ACCELSCOPE_INLINE u64* borrow_for_one_packet(u64 handle, Owner owner) {
  Staging* staging = borrow_ring(control_of(handle), owner);
  start_track(staging, handle, current_launch(control_of(handle)), owner);
  return staging->records;
}

/// Stages the leader's entry if it cannot wait for the next packet, and sends its ring.
ACCELSCOPE_INLINE void serve(u64 handle, u64* next, u32 request, u64 payload, Team team) {
  if ((request & kRecord) != 0 &&
      ((request & kLeave) != 0 || warp::load(&control_of(handle)->batch) == 0)) {
    stage_if(team.leads(), reinterpret_cast<u64>(next), warp::cycles(), {request, payload}, true);
    next += (request & kExtended) != 0 ? 2 : 1;
  }
  send_packet(handle, next, (request & kLeave) != 0, team);
}

/// Every lane that has a ring sends it. A lane that records without one borrows one. All active
/// lanes must come here together, and they leave together.
///
/// The caller then stages its entry in any case. If that has been sent already, the cursor is set
/// so that it does no harm. So the caller needs no flag, and the branch over the call stays short.
ACCELSCOPE_INLINE Cursor serve_all(u64 handle, Cursor cursor, u32 request, u64 payload, u64 ended) {
  const bool has_ring = cursor.has_ring();
  const bool extended = (request & kExtended) != 0;
  const bool records = (request & kRecord) != 0;
  const bool ends = has_ring && (request & kEnding) != 0;
  stage_if(ends, cursor.next, ended, {request, payload}, true);
  const u64 next = !has_ring ? 0 : !ends ? cursor.next : cursor.next + (extended ? 16 : 8);
  request = (ends ? 0 : request) | (has_ring ? kSend : kMakeRoom);
  ACCELSCOPE_NO_UNROLL
  for (;;) {
    const u32 waiting = Team::present().ballot((request & (kRecord | kSend)) != 0);
    if (waiting == 0) break;
    const Team team = Team::present().led_by(warp::lowest(waiting));
    auto* end = reinterpret_cast<u64*>(team.agreed(next));
    const u32 wish = team.agreed(request) | (end == nullptr ? kLeave : 0U);
    if (ACCELSCOPE_UNLIKELY(end == nullptr)) end = borrow_for_one_packet(handle, Owner::of(team));
    if (team.leads()) request &= kLeave;
    serve(handle, end, wish, payload, team);
  }
  const Team all = Team::present();  // Before the branch, which divides the lanes.
  if (next == 0 || (request & kLeave) != 0) return {warp::scratch(control_of(handle)), 0, 0};
  cursor = rewound(handle, reinterpret_cast<u64*>(next), all);
  cursor.discard_next_if(ends || (records && cursor.is_full()), extended);
  return cursor;
}

// Two calls, so that a payload takes no registers at the events that have none.
ACCELSCOPE_SLOW_PATH Cursor slow_path(u64 handle, Cursor cursor, u32 request, u64 ended) {
  return serve_all(handle, cursor, request, 0, ended);
}
ACCELSCOPE_SLOW_PATH Cursor slow_path(u64 handle, Cursor cursor, u32 request, u64 payload,
                                      u64 ended) {
  return serve_all(handle, cursor, request, payload, ended);
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
