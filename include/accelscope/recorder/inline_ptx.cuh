#pragma once

// The recorder for compilers that only take inline PTX, such as Triton. The body of each kernel
// below is pasted into theirs. Between two pastes the state lives in named PTX registers.
//
// Their warps never diverge, so all lanes hold the same cursor.

#include "slow_path.hpp"

#define ACCELSCOPE_GET(type, name, constraint)              \
  [] {                                                      \
    type value;                                             \
    asm volatile("mov.b" name ";" : "=" constraint(value)); \
    return value;                                           \
  }()

namespace accelscope::inline_ptx {
using namespace recording;

// Without a ring, the limit says why. Only a cursor that is off has room, which it never uses.
// `next` then holds the warp's first thread: reading that inside the kernel's loop would make ptxas
// keep its wgmma descriptors out of uniform registers.
enum Ringless : u32 { kBorrows = 0, kOff = 4096 };
ACCELSCOPE_INLINE Cursor ringless(Ringless why, Owner owner) { return {owner.thread + 32, why, 0}; }

ACCELSCOPE_INLINE Team whole_warp() { return {warp::kAllLanes, 0}; }

ACCELSCOPE_INLINE u64 handle() { return ACCELSCOPE_GET(u64, "64 %0, accelscope_handle", "l"); }
ACCELSCOPE_INLINE u32 tag() { return ACCELSCOPE_GET(u32, "32 %0, accelscope_tag", "r"); }

ACCELSCOPE_INLINE Cursor load_cursor() {
  return {ACCELSCOPE_GET(u64, "64 %0, accelscope_next", "l"),
          ACCELSCOPE_GET(u32, "32 %0, accelscope_limit", "r"),
          ACCELSCOPE_GET(u32, "32 %0, accelscope_anchored", "r")};
}

ACCELSCOPE_INLINE void store_cursor(Cursor cursor) {
  asm volatile("mov.b64 accelscope_next, %0;" ::"l"(cursor.next));
  asm volatile("mov.b32 accelscope_limit, %0;" ::"r"(cursor.limit));
  asm volatile("mov.b32 accelscope_anchored, %0;" ::"r"(cursor.anchored));
}

// Apart from the cursor, since the compiler takes all that the clock touches to differ by lane.
ACCELSCOPE_INLINE bool is_old() {
  u32 old;
  asm volatile("selp.u32 %0, 1, 0, accelscope_old;" : "=r"(old));
  return old != 0;
}
ACCELSCOPE_INLINE void set_old(bool old) {
  asm volatile("setp.ne.u32 accelscope_old, %0, 0;" ::"r"(static_cast<u32>(old)));
}

ACCELSCOPE_INLINE Cursor open() {
  const Owner owner = Owner::of(whole_warp());
  if (handle() == 0) return ringless(kOff, owner);
  const u32 block_ordinal = selected_ordinal(control_of(handle()), owner);
  if (block_ordinal == kUnselected) return ringless(kOff, owner);
  const Cursor cursor = open_track(handle(), block_ordinal, owner);
  return cursor.has_ring() ? cursor : ringless(kBorrows, owner);
}

ACCELSCOPE_INLINE Cursor send(Cursor cursor, Entry entry, u32 request, bool begins_scope) {
  const Team team = whole_warp();
  auto* next = reinterpret_cast<u64*>(cursor.next);
  if (!cursor.has_ring()) {
    next = borrow_for_one_event(handle(), {team, static_cast<u32>(cursor.next) - 32});
    request |= kLeave;
    // The scope's end will not come this way.
    warp::add_if(begins_scope && team.leads(), &control_of(handle())->dropped, 1);
  }
  serve(handle(), next, request | entry.tag, entry.payload, team);
  return cursor.has_ring() ? rewound(handle(), reinterpret_cast<u64*>(cursor.next), team) : cursor;
}

ACCELSCOPE_INLINE void event(bool has_value, bool ending, bool begins_scope) {
  const u64 value = has_value ? ACCELSCOPE_GET(u64, "64 %0, accelscope_value", "l") : 0;
  const Entry entry = with_value(tag(), value);
  Cursor cursor = load_cursor();
  const bool is_due = is_old();
  if (ACCELSCOPE_UNLIKELY(warp::any(warp::kAllLanes, cursor.is_full() || is_due))) {
    const bool staged = ending && cursor.has_ring();
    if (ending) cursor.append_if(staged, entry, has_value);
    cursor = send(cursor, entry, staged ? kMakeRoom : kRecord, begins_scope);
    cursor.discard_next_if(cursor.has_ring() && (ending || cursor.is_full()), has_value);
  }
  const u64 now = cursor.append_if(cursor.has_ring(), entry, has_value);
  set_old(cursor.has_ring() && cursor.is_old(now));
  store_cursor(cursor);
}

}  // namespace accelscope::inline_ptx

using namespace accelscope::inline_ptx;

extern "C" __global__ void open_recorder() {
  store_cursor(open());
  set_old(false);
}
extern "C" __global__ void plain_event() { event(false, false, false); }
extern "C" __global__ void begin_scope() { event(false, false, true); }
extern "C" __global__ void event_with_value() { event(true, false, false); }
extern "C" __global__ void ending_with_value() { event(true, true, false); }

// No branch, which would keep the compiler from overlapping the code on both sides of it.
// There are no groups here, so their room beyond the limit takes the ends.
extern "C" __global__ void end_scope() {
  Cursor cursor = load_cursor();
  cursor.append_if(cursor.has_ring(), {tag(), 0}, false);
  store_cursor(cursor);
}

extern "C" __global__ void close_recorder() {
  const Cursor cursor = load_cursor();
  if (cursor.has_ring())
    send_packet(handle(), reinterpret_cast<u64*>(cursor.next), true, whole_warp());
}
