#pragma once

// A page is a packet whose records go straight to the ring, past staging. Its header follows them.

#include "ring.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

struct Page {
  RingSlots ring;  ///< Without slots if the page is not kept.
  u32 position;    ///< Of its next record.
  u32 words;
};

ACCELSCOPE_INLINE void finish_page(const Control* control, Staging* staging, u32 words, Team team) {
  const u32 size = kHeaderWords + words;
  const u32 head = warp::load(&staging->ring.cursors.head);
  const RingSlots ring = RingSlots::of(staging);
  warp::store(&staging->header.extent, extent_of(size, false, head));
  ACCELSCOPE_NO_UNROLL
  for (u32 first = size; first < padded(size); first += team.size()) {
    const u32 index = first + team.rank();
    ring.send_if(index < padded(size), head + index, 0);
  }
  team.sync();
  copy_known(control, staging, kHeaderWords, team);
  commit_packet(staging, size, false);
}

/// Finishes the page of `written` words, if any, and starts one for at most `turns` turns of
/// `turn_words`. All lanes pass the same arguments, and staging must be empty.
ACCELSCOPE_SLOW_PATH Page turn_page(u64 handle, Staging* staging, u32 written, u32 turns,
                                    u32 turn_words) {
  constexpr u32 kCautiousWords = 224;
  const Team team = Team::present();
  Control* control = control_of(handle);
  const auto started = static_cast<u32>(warp::load(&staging->header.start.cycles));
  const u32 batch = warp::load(&control->batch);
  const u32 age = team.agreed(set_anchor(&staging->header.end) - started);
  if (written != 0) finish_page(control, staging, written, team);

  // Nothing of a page is read before its end, so only quick loops get long ones.
  const u32 most = written != 0 && age < kAnchorCycles ? batch : warp::least(batch, kCautiousWords);
  const u32 words = warp::least(turns, most < turn_words ? 1 : most / turn_words) * turn_words;
  Page page{RingSlots::of(staging), 0, words};
  // A packet reports a wait at its end, so a wait here needs an empty one of its own.
  const u32 needed = 2 * kHeaderWords + words;
  if (ACCELSCOPE_UNLIKELY(words != 0 && !has_room(staging, needed))) {
    if (!wait_for_room(control, staging, needed, team)) {
      note_dropped(control, staging, words, false, team);
      page.ring.slots = nullptr;
    } else if (warp::load(&staging->header.stall) != 0) {
      finish_page(control, staging, 0, team);
    }
  }
  page.position = warp::load(&staging->ring.cursors.head) + kHeaderWords;
  set_anchor(&staging->header.start);
  return page;
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
