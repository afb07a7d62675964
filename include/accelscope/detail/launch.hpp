#pragma once

// Whether a warp records, and which launch it belongs to.

#include "team.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

constexpr u32 kUnselected = ~0U;

/// Reads fields of the control block. A warp that holds a copy passes a reader of its own.
struct InMemory {
  ACCELSCOPE_INLINE u32 peek(const u32* field) const { return warp::peek(field); }
  template <class T>
  ACCELSCOPE_INLINE T load(const T* field) const {
    return warp::load(field);
  }
};

ACCELSCOPE_INLINE u32 capped_ordinal(u64 ordinal) {
  return ordinal < kMaxRings ? static_cast<u32>(ordinal) : kMaxRings;
}

/// The block's place among those that record, capped, or kUnselected.
template <class Reader>
ACCELSCOPE_INLINE u32 selected_ordinal(Control* control, Owner owner, const Control* settings,
                                       Reader reader) {
  const u32 recording = reader.peek(&settings->recording);
  if (recording != kVersion) {
    if (recording != 0) warp::store_shared(&control->refused_version, kVersion);
    return kUnselected;
  }
  u64 offset = warp::block() - reader.load(&settings->first_block);
  const u32 stride = reader.load(&settings->block_stride);
  const u32 warp_mask = reader.load(&settings->warp_mask);
  if (offset >= reader.load(&settings->block_count) || (warp_mask >> owner.warp_index() & 1) == 0) {
    return kUnselected;
  }
  if (stride != 1) {
    if (static_cast<u32>(offset) % stride != 0) return kUnselected;
    offset = static_cast<u32>(offset) / stride;
  }
  return capped_ordinal(offset);
}

ACCELSCOPE_INLINE u32 selected_ordinal(Control* control, Owner owner) {
  return selected_ordinal(control, owner, control, InMemory{});
}

/// Tells the replays of a graph apart, which all have the same grid id.
///
/// A replay starts with the first blocks, after the last replay has ended. So one of the first
/// warps that finds that it has run in the latest launch already starts a new one. All that race
/// to do so write the same value.
class LaunchClues {
 public:
  LaunchClues() = default;

  /// Only starts the loads, so that other work can overlap them.
  template <class Reader = InMemory>
  ACCELSCOPE_INLINE LaunchClues(const Control* control, u32 block_ordinal, Owner owner,
                                Reader reader = {}) {
    if (!warp::kHasReplays) return;
    const u32 slot = static_cast<u32>(warp::grid()) % kLaunchSlots;
    const u32 witnesses = reader.load(&control->home_rings);
    const u32 ordinal = block_ordinal * warp::warps_in_block() + owner.warp_index();
    latest_ = reader.load(&control->launches) + slot;
    witness_ = reader.load(&control->witnesses) + (slot * witnesses + ordinal);
    is_witness_ = ordinal < witnesses;
    launch_ = warp::load(latest_);
    witnessed_ = warp::peek_if(is_witness_, witness_);
  }

  /// The grid id, above the count of its replays.
  ACCELSCOPE_INLINE u64 identify(Owner owner) {
    const u64 grid = warp::grid();
    if (!warp::kHasReplays) return grid;
    const bool ran_already = is_witness_ && witnessed_ == mark(owner);
    if (ran_already || (launch_ ^ grid << kReplayBits) >> kReplayBits != 0) {
      launch_ = grid << kReplayBits | (launch_ + 1) % (1U << kReplayBits);
      warp::store(latest_, launch_);
    }
    if (is_witness_) warp::store(witness_, mark(owner));
    return launch_;
  }

 private:
  ACCELSCOPE_INLINE u32 mark(Owner owner) const {
    return static_cast<u32>(launch_) << 5 | owner.team.leader();
  }

  u64* latest_ = nullptr;
  u32* witness_ = nullptr;
  u64 launch_ = 0;
  u32 witnessed_ = 0;
  bool is_witness_ = false;
};

/// For a lane whose warp has identified the launch.
ACCELSCOPE_INLINE u64 current_launch(const Control* control) {
  if (!warp::kHasReplays) return warp::grid();
  const u64 latest =
      warp::load(warp::load(&control->launches) + static_cast<u32>(warp::grid()) % kLaunchSlots);
  return warp::grid() << kReplayBits | latest % (1U << kReplayBits);
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
