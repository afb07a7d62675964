#pragma once

// Whether a warp records, and which launch it belongs to.

#include "warp.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace recorder_detail {
using namespace protocol;

constexpr u32 kUnchosen = ~0U;
constexpr u32 kReplayMask = 0xFFFFFF;

ACCELSCOPE_INLINE Switch* switch_of(u64 handle) {
  return reinterpret_cast<Switch*>(handle & kAddressMask);
}
ACCELSCOPE_INLINE Board* board_of(u64 handle) {
  return reinterpret_cast<Board*>(handle & kAddressMask & ~(kBoardAlignment - 1));
}
ACCELSCOPE_INLINE u32 launch_slot() { return static_cast<u32>(warp::grid()) % kLaunchSlots; }

/// The block's place among those that record, capped, or kUnchosen.
ACCELSCOPE_INLINE u32 chosen_place(const Board* board, Choice choice) {
  if ((choice.warp_mask >> warp::thread() / 32 & 1) == 0) return kUnchosen;
  u64 place = warp::block();
  if (ACCELSCOPE_UNLIKELY(choice.block_stride != 0)) {
    place -= warp::load(&board->settings.first_block);
    const u32 strides = static_cast<u32>(place) / choice.block_stride;
    if (place >= warp::load(&board->settings.block_count) ||
        strides * choice.block_stride != static_cast<u32>(place)) {
      return kUnchosen;
    }
    place = strides;
  }
  return place < kHomeLogs ? static_cast<u32>(place) : kHomeLogs;
}

/// Tells the replays of a graph apart, which all have the same grid id.
///
/// A replay starts with the first blocks, after the last replay has ended. So one of the first
/// warps that finds that it has run in the latest launch already starts a new one. All that race
/// to do so write the same value.
///
/// Stores to one address queue up. So where `all_warps_come`, one warp of a block does it for all.
ACCELSCOPE_INLINE u32 identify_replay(u64 handle, u64 latest, u32 place, Choice choice,
                                      bool all_warps_come) {
  Board* board = board_of(handle);
  const auto grid = static_cast<u32>(warp::grid());
  const u32 ordinal = place * warp::warps_in_block() + warp::thread() / 32;
  const bool is_witness = ordinal < choice.witnesses;
  u32* witness =
      warp::load(&board->settings.witnesses) + (launch_slot() * choice.witnesses + ordinal);
  auto replay = static_cast<u32>(latest);
  if (latest >> 32 != grid || (is_witness && warp::load(witness) == replay * 32 + warp::lane())) {
    replay = (replay + 1) & kReplayMask;
    if (!all_warps_come || (choice.warp_mask & ((1U << warp::thread() / 32) - 1)) == 0)
      warp::store(board->launches + launch_slot(), u64{grid} << 32 | replay);
  }
  if (is_witness) warp::store(witness, replay * 32 + warp::lane());
  if (ordinal == 0) warp::store(&board->progress.flow, static_cast<u32>(handle >> kFlowShift));
  return replay;
}

/// For a lane whose warp has identified it.
ACCELSCOPE_INLINE u32 current_replay(const Board* board) {
  return static_cast<u32>(warp::load(board->launches + launch_slot()));
}

ACCELSCOPE_INLINE u64 launch_id(u32 replay) {
  return warp::kIsGpu ? warp::grid() << 32 | replay : warp::grid();
}

}  // namespace recorder_detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
