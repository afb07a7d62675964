#pragma once

// The recorder for compilers that only take inline PTX, such as Triton. The body of each kernel
// below is pasted into theirs.

// ptxas moves a weak load down to its use, and then a track's end waits for one after another.
#define ACCELSCOPE_OWN_ORDER ".relaxed.cta"
#define ACCELSCOPE_HAS_LAPS 1

#include "inline_close.cuh"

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

/// An entry that the paste describes.
struct Event {
  Entry entry;
  Size size;

  ACCELSCOPE_INLINE static Event plain() { return {{ACCELSCOPE_GET32(tag), 0}, {1, 1}}; }
  ACCELSCOPE_INLINE static Event valued() {
    return {with_value(ACCELSCOPE_GET32(tag), ACCELSCOPE_GET64(value)), {2, 1}};
  }
  /// Each lap after the first also stands for an end.
  ACCELSCOPE_INLINE static Event next_lap() {
    const u32 tag = ACCELSCOPE_GET32(lap_tag);
    const u32 ends = ACCELSCOPE_GET32(lap_ends);
    ACCELSCOPE_SET32(lap_ends, kAlsoEnds);
    return {{tag | ends, 0}, {1, 1 + ends / kAlsoEnds}};
  }
};

ACCELSCOPE_INLINE void set_laps(u32 next_tag) {
  ACCELSCOPE_SET32(lap_tag, next_tag & ~kAlsoEnds);
  ACCELSCOPE_SET32(lap_ends, next_tag & kAlsoEnds);
}

ACCELSCOPE_INLINE void save_after_event(const Rows& rows) {
  rows.save();
  ACCELSCOPE_SET32(untouched, 0);
}

ACCELSCOPE_INLINE void send_and_restart(Rows& rows) {
  rows.limit = send_rows(rows, false);
  rows.restart(read_anchor());
}

ACCELSCOPE_INLINE void record(Event event, bool ending = false) {
  Rows rows = Rows::load();
  const bool old = was_old();
  if (ACCELSCOPE_UNLIKELY(warp::any(warp::kAllLanes, rows.is_full() || old))) {
    const bool cannot_wait = ending || rows.limit == 0;
    if (cannot_wait) rows.append(event.entry, event.size);
    send_and_restart(rows);
    if (cannot_wait) rows.discard_next(event.size);
  }
  set_old(is_old(rows.append(event.entry, event.size), rows.anchored));
  save_after_event(rows);
}

// No branch, which would keep the compiler from overlapping the code on both sides of it.
ACCELSCOPE_INLINE void record_with_room(Event event) {
  Rows rows = Rows::load();
  rows.append(event.entry, event.size);
  save_after_event(rows);
}

}  // namespace accelscope::inline_ptx

using namespace accelscope::inline_ptx;

// Nothing here waits for its loads, so the kernel's own start at once.
extern "C" __global__ void open_recorder() {
  // Nothing moves across a read of the clock, so it comes first.
  const Anchor start = read_anchor();
  const u32 thread = threadIdx.x;
  ACCELSCOPE_SET32(lane, thread % accelscope::warp::kLanes);
  Track{thread}.save();

  const Control* control = control_of(handle());
  Rows rows;
  rows.limit = accelscope::warp::peek_if(control != nullptr, &control->batch, kNeverFull);
  load_control();
  rows.restart(start);
  rows.save();
  set_old(false);
  ACCELSCOPE_SET32(untouched, 1);
  set_laps(0);
  ACCELSCOPE_SET32(prepared_words, 0);
}

extern "C" __global__ void plain_event() { record(Event::plain()); }
extern "C" __global__ void event_with_value() { record(Event::valued()); }
extern "C" __global__ void ending_with_value() { record(Event::valued(), true); }
extern "C" __global__ void lap() { record(Event::next_lap()); }
extern "C" __global__ void reserved_event() { record_with_room(Event::plain()); }
extern "C" __global__ void reserved_event_with_value() { record_with_room(Event::valued()); }
extern "C" __global__ void reserved_lap() { record_with_room(Event::next_lap()); }

// The laps around these wait in a variable of the kernel's, as one word.
extern "C" __global__ void begin_laps() {
  ACCELSCOPE_SET32(outer_laps, ACCELSCOPE_GET32(lap_tag) | ACCELSCOPE_GET32(lap_ends));
  set_laps(ACCELSCOPE_GET32(tag));
}

extern "C" __global__ void end_laps() {
  static_assert(kBegin == 0);
  Rows rows = Rows::load();
  rows.append_if(ACCELSCOPE_GET32(lap_ends) != 0, ACCELSCOPE_GET32(lap_tag) | kEnd << kKindShift);
  rows.save();
  set_laps(ACCELSCOPE_GET32(outer_laps));
}

extern "C" __global__ void reserve() {
  Rows rows = Rows::load();
  // Right after the opening, the compiler knows this and leaves the rest out.
  if (ACCELSCOPE_GET32(untouched) != 0) return;
  const u32 words = rows.words();
  const bool has_room =
      words < rows.limit && ACCELSCOPE_GET64(value) <= rows.limit - words + kMaxReserved;
  const bool old = is_old(accelscope::warp::cycles(), rows.anchored);
  if (accelscope::warp::any(accelscope::warp::kAllLanes, !has_room || old)) {
    send_and_restart(rows);
    rows.save();
    set_old(false);
  }
}

extern "C" __global__ void prepare_to_send() { prepare_track(Rows::load()); }
extern "C" __global__ void close_recorder() { close_track(Rows::load()); }
