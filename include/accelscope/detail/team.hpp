#pragma once

// The lanes that work on one ring together.

#include "warp.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {
using namespace protocol;

/// The lanes that happen to be present, working for one of them: the leader.
///
/// All of them take every step, on the same values, so that no branch divides them. A wait in a
/// divided warp would make ptxas give up uniform registers and plain votes in the whole kernel.
class Team {
 public:
  ACCELSCOPE_INLINE Team(u32 lanes, u32 leader) : lanes_(lanes), leader_(leader) {}

  /// Led by the lowest.
  ACCELSCOPE_INLINE static Team present() {
    const u32 lanes = warp::active();
    return {lanes, warp::lowest(lanes)};
  }

  ACCELSCOPE_INLINE u32 leader() const { return leader_; }
  ACCELSCOPE_INLINE bool leads() const { return warp::lane() == leader_; }
  ACCELSCOPE_INLINE u32 size() const { return warp::count(lanes_); }
  ACCELSCOPE_INLINE u32 rank() const { return warp::count(lanes_ & warp::lanes_below()); }

  ACCELSCOPE_INLINE void sync() const { warp::sync(lanes_); }
  ACCELSCOPE_INLINE u32 ballot(bool value) const { return warp::ballot(lanes_, value); }
  ACCELSCOPE_INLINE Team led_by(u32 lane) const { return {lanes_, lane}; }

  /// The leader's value.
  template <class T>
  ACCELSCOPE_INLINE T agreed(T value) const {
    return warp::broadcast(lanes_, value, leader_);
  }

 private:
  u32 lanes_;
  u32 leader_;
};

/// Whose events a ring takes.
struct Owner {
  Team team;
  u32 thread;  ///< The leader's index in its block.

  ACCELSCOPE_INLINE static Owner of(Team team) {
    return {team, team.agreed(warp::thread_in_block())};
  }
  ACCELSCOPE_INLINE u32 warp_index() const { return thread / 32; }
};

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
