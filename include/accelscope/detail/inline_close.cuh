#pragma once

// Ending a track of pasted PTX by the quickest way that fits it.

#include "inline_send.cuh"
#include "inline_short.cuh"

namespace accelscope::inline_ptx {

/// Few rows, since it stays in registers while the kernel stores its results.
using PreparedTrack = ShortTrack<3>;
using UnpreparedTrack = ShortTrack<8>;

/// The words of the track that is kept, or 0 if there is none.
ACCELSCOPE_INLINE u32 prepared_words() { return ACCELSCOPE_GET32(prepared_words); }

ACCELSCOPE_INLINE void abandon_prepared_track() {
  if (prepared_words() != 0) Kept<PreparedTrack>::load().abandon();
  ACCELSCOPE_SET32(prepared_words, 0);
}

/// A load that follows the kernel's last stores waits for them all, so this comes before.
ACCELSCOPE_INLINE void prepare_track(const Rows& rows) {
  abandon_prepared_track();
  if (!Glance().is_surely_selected()) return;
  const u32 words = rows.words();
  if (!PreparedTrack::holds(words)) return;
  rows.complete_row();
  PreparedTrack track;
  const Owner owner{whole_warp(), threadIdx.x};
  if (!track.start(words, capped_ordinal(warp::block()), owner, settings_at_opening())) return;
  Kept<PreparedTrack>::save(track);
  ACCELSCOPE_SET32(prepared_words, words);
}

/// True if nothing is left to send.
ACCELSCOPE_INLINE bool send_unprepared_track(u32 words) {
  const Control settings = settings_at_opening();
  const Owner owner{whole_warp(), whole_warp().agreed(threadIdx.x)};
  const u32 ordinal = ordinal_at_opening(settings, owner);
  UnpreparedTrack track;
  return ordinal == kUnselected ||
         (track.start(words, ordinal, owner, settings) && track.finish(owner));
}

ACCELSCOPE_INLINE void close_track(const Rows& rows) {
  const Glance glance;
  if (glance.is_surely_idle()) return;
  const u32 words = rows.words();
  if (ACCELSCOPE_LIKELY(glance.is_fresh() & (prepared_words() == words) & (words != 0))) {
    if (ACCELSCOPE_LIKELY(Kept<PreparedTrack>::load().finish({whole_warp(), threadIdx.x}))) return;
  } else {
    abandon_prepared_track();
    rows.complete_row();
    if (glance.is_fresh() && UnpreparedTrack::holds(words) && send_unprepared_track(words)) return;
  }
  send_rows(rows, true);
}

}  // namespace accelscope::inline_ptx
