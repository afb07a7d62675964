#pragma once

// The recorder for compilers that only take inline PTX, such as Triton. The body of each kernel
// below is pasted into theirs.

// ptxas moves a weak load down to its use, and then a track's end waits for one after another.
#define ACCELSCOPE_OWN_ORDER ".relaxed.cta"

#include "inline_send.cuh"

namespace accelscope::inline_ptx {

// Apart from the rows, since the compiler takes all that the clock touches to differ by lane.
ACCELSCOPE_INLINE bool was_old() {
  u32 old;
  asm volatile("selp.u32 %0, 1, 0, accelscope_old;" : "=r"(old));
  return old != 0;
}
ACCELSCOPE_INLINE void set_old(bool old) {
  asm volatile("setp.ne.u32 accelscope_old, %0, 0;" ::"r"(static_cast<u32>(old)));
}

ACCELSCOPE_INLINE Entry entry(bool has_value) {
  return with_value(ACCELSCOPE_GET32(tag), has_value ? ACCELSCOPE_GET64(value) : 0);
}

ACCELSCOPE_INLINE void send_and_restart(Rows& rows) {
  rows.limit = send_rows(rows, false);
  rows.restart();
}

ACCELSCOPE_INLINE void event(bool has_value, bool ending) {
  Rows rows = Rows::load();
  const bool old = was_old();
  if (ACCELSCOPE_UNLIKELY(warp::any(warp::kAllLanes, rows.words() >= rows.limit || old))) {
    const bool cannot_wait = ending || rows.limit == 0;
    if (cannot_wait) rows.append(entry(has_value), has_value);
    send_and_restart(rows);
    if (cannot_wait) rows.discard_next(has_value);
  }
  set_old(is_old(rows.append(entry(has_value), has_value), rows.anchored));
  rows.save();
}

// No branch, which would keep the compiler from overlapping the code on both sides of it.
ACCELSCOPE_INLINE void event_with_room(bool has_value) {
  Rows rows = Rows::load();
  rows.append(entry(has_value), has_value);
  rows.save();
}

}  // namespace accelscope::inline_ptx

using namespace accelscope::inline_ptx;

// Nothing here waits for its loads, so the kernel's own start at once.
extern "C" __global__ void open_recorder() {
  const u32 thread = threadIdx.x;
  ACCELSCOPE_SET32(lane, thread % accelscope::warp::kLanes);
  Track{thread}.save();

  const Control* control = control_of(handle());
  Rows rows;
  rows.limit = accelscope::warp::peek_if(control != nullptr, &control->batch, kNeverFull);
  const u32* word = &control->recording + lane();
  ACCELSCOPE_SET32(control_word, accelscope::warp::peek_if(control != nullptr, word));
  rows.restart();
  rows.save();
  set_old(false);
}

extern "C" __global__ void plain_event() { event(false, false); }
extern "C" __global__ void event_with_value() { event(true, false); }
extern "C" __global__ void ending_with_value() { event(true, true); }
extern "C" __global__ void reserved_event() { event_with_room(false); }
extern "C" __global__ void reserved_event_with_value() { event_with_room(true); }

extern "C" __global__ void reserve() {
  Rows rows = Rows::load();
  // Right after the opening, the compiler knows this and leaves the rest out.
  if (rows.words() == 0) return;
  const bool has_room = rows.words() < rows.limit &&
                        ACCELSCOPE_GET64(value) <= rows.limit - rows.words() + kMaxReserved;
  const bool old = is_old(accelscope::warp::cycles(), rows.anchored);
  if (accelscope::warp::any(accelscope::warp::kAllLanes, !has_room || old)) {
    send_and_restart(rows);
    rows.save();
    set_old(false);
  }
}

extern "C" __global__ void close_recorder() { send_rows(Rows::load(), true); }
