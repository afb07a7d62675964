#pragma once

// Sending the rows of pasted PTX. The warp takes its ring only now, and keeps it until it closes.

#include "inline_control.cuh"
#include "inline_rows.cuh"
#include "slow_path.hpp"

namespace accelscope::inline_ptx {

constexpr u32 kNeverFull = 1U << 30;

/// A word of local memory: the records of the warp's ring, or else its first thread.
///
/// Reading the thread's index in the kernel's loop would make ptxas keep its wgmma descriptors out
/// of uniform registers.
struct Track {
  static constexpr u32 kThreads = 1024;
  u64 word;

  ACCELSCOPE_INLINE static Track load() {
    return {whole_warp().agreed(load_local_if(true, kRows * 8))};
  }
  ACCELSCOPE_INLINE void save() const { store_local_if(true, kRows * 8, word); }

  ACCELSCOPE_INLINE bool has_ring() const { return word >= kThreads; }
  ACCELSCOPE_INLINE Owner owner() const { return {whole_warp(), static_cast<u32>(word)}; }
};

/// Copies the rows to staging, and returns their end there. What no packet can hold is dropped.
ACCELSCOPE_INLINE u64* stage_rows(const Rows& rows, u64* records) {
  Control* control = control_of(handle());
  const u32 most = warp::load(&control->batch) + kMaxReserved + kMaxOpenEnds;
  u32 words = warp::least(rows.words(), most + 1);
  ACCELSCOPE_NO_UNROLL
  for (u32 row = 0; row * warp::kLanes < kHeaderWords + words; ++row) {
    const u32 index = row * warp::kLanes + lane();
    warp::stage_if(index >= kStartAnchorWord && index < kHeaderWords + words,
                   reinterpret_cast<u64>(records - kHeaderWords + index),
                   stored_word(row, kHeaderWords + words));
  }
  whole_warp().sync();
  if (ACCELSCOPE_UNLIKELY(words > most)) {
    u32 dropped = rows.words() - rows.surplus;
    ACCELSCOPE_NO_UNROLL
    for (words = 0; words < most;) {
      const u64 record = warp::load(records + words);
      words += words_of(record);
      dropped -= events_in(record);
    }
    warp::add_if(lane() == 0, &control->dropped, dropped);
  }
  return records + words;
}

/// Returns the limit for the next packet.
ACCELSCOPE_INLINE u32 send_rows(const Rows& rows, bool last) {
  Track track = Track::load();
  const Control settings = settings_at_opening();
  const bool is_first = settings.recording != kBegun;
  if (is_first) {
    const u32 ordinal = ordinal_at_opening(settings, track.owner());
    if (ordinal == kUnselected) return kNeverFull;
    const Cursor cursor = open_track(handle(), ordinal, track.owner());
    if (cursor.has_ring()) track.word = cursor.next;
    track.save();
    mark_begun();
  }
  u64* records = track.has_ring() ? reinterpret_cast<u64*>(track.word)
                                  : borrow_for_one_packet(handle(), track.owner());
  send_packet(handle(), stage_rows(rows, records), last || !track.has_ring(), whole_warp());
  const u32 batch = warp::load(&control_of(handle())->batch);
  return is_first ? batch - stagger(batch * 8) : batch;
}

}  // namespace accelscope::inline_ptx
