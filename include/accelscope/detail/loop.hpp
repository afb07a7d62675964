#pragma once

// Runs a loop whose events gather in the lanes' registers, and go to the ring a row at a time.

#include "page.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

ACCELSCOPE_SLOW_PATH u32 resolve_tag(u64 handle, u32 tag) {
  return with_slot(control_of(handle), tag << (kTagShift - 32), Team::present()) >>
         (kTagShift - 32);
}

/// For a recorder that is compiled out.
struct NoRow {
  ACCELSCOPE_INLINE static void stamp(u32 /*event*/) {}
};

/// The events of a few turns, one in each lane's registers. A lane always holds the same event of
/// its turn, so its tag never changes, and no lane needs another to be present.
template <u32 TurnWords>
class Row {
 public:
  /// A CPU thread is alone, so it holds a whole turn.
  static constexpr u32 kWordsInLane = warp::kLanes == 1 ? TurnWords : 1;

  ACCELSCOPE_INLINE explicit Row(Team team)
      : first_(team.rank() * kWordsInLane), turns_(team.size() * kWordsInLane / TurnWords) {}

  /// 0 if there are too few lanes for one turn.
  ACCELSCOPE_INLINE u32 turns() const { return turns_; }

  ACCELSCOPE_INLINE void set_tag(u32 event, u32 tag) {
    ACCELSCOPE_UNROLL
    for (u32 i = 0; i < kWordsInLane; ++i)
      tags_[i] = (first_ + i) % TurnWords == event ? tag : tags_[i];
  }
  ACCELSCOPE_INLINE void resolve_names(u64 handle) {
    ACCELSCOPE_UNROLL
    for (u32& tag : tags_) tag = resolve_tag(handle, tag);
  }

  ACCELSCOPE_INLINE void start() { ahead_ = static_cast<int>(first_); }
  ACCELSCOPE_INLINE void stamp(u32 event) {
    ACCELSCOPE_UNROLL
    for (u32 i = 0; i < kWordsInLane; ++i) warp::read_cycles_if_equal(ahead_, event - i, times_[i]);
  }
  ACCELSCOPE_INLINE void end_turn() { ahead_ -= TurnWords; }

  ACCELSCOPE_INLINE void send(Page& page) const {
    ACCELSCOPE_UNROLL
    for (u32 i = 0; i < kWordsInLane; ++i) {
      page.ring.send_if(page.ring.slots != nullptr && ahead_ < 0, page.position + first_ + i,
                        warp::stamp(times_[i], tags_[i]));
    }
    page.position += turns_ * TurnWords;
  }

 private:
  u32 first_;  // This lane's place in the row.
  u32 turns_;
  int ahead_ = 0;  // The same, counted from the current turn.
  u32 tags_[kWordsInLane] = {};
  u64 times_[kWordsInLane] = {};
};

/// The steps may have left the lanes apart. Those beside the leader do the work, and tell the rest.
ACCELSCOPE_INLINE Page next_page(u64 handle, Staging* staging, Page page, u32 turns, u32 turn_words,
                                 Team team) {
  team.sync();
  if ((warp::active() >> team.leader() & 1) != 0) {
    page =
        turn_page(handle, staging, page.ring.slots != nullptr ? page.words : 0, turns, turn_words);
  }
  auto* slots = reinterpret_cast<u64*>(team.agreed(reinterpret_cast<u64>(page.ring.slots)));
  return {
      {slots, team.agreed(page.ring.words)}, team.agreed(page.position), team.agreed(page.words)};
}

/// The team's leader owns `staging`, which is empty. If that is null, nothing is recorded.
template <class Turn, class Index>
ACCELSCOPE_INLINE void run_loop(Turn& turn, Index count, u64 handle, Staging* staging, Team team) {
  Row<Turn::kEvents> row(team);
  if (staging != nullptr) {
    turn.name(row, 0);
    row.resolve_names(handle);
  }
  const u32 row_turns = row.turns() != 0 ? row.turns() : 1;
  Page page{};
  for (Index i = 0;;) {
    const u64 left = i < count ? static_cast<u64>(count - i) : 0;
    u32 turns = left < kMaxBatch ? static_cast<u32>(left) : kMaxBatch;
    if (staging != nullptr) {
      page = next_page(handle, staging, page, turns, Turn::kEvents, team);
      turns = page.words / Turn::kEvents;
    }
    if (turns == 0) return;
    ACCELSCOPE_NO_UNROLL
    do {
      const u32 in_row = warp::least(turns, row_turns);
      const Index stop = i + static_cast<Index>(in_row);
      turns -= in_row;
      row.start();
      ACCELSCOPE_NO_UNROLL
      do {
        turn.run(row, 0, i);
        row.end_turn();
      } while (++i != stop);
      row.send(page);
    } while (turns != 0);
  }
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
