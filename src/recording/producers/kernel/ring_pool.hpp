#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::recording {

using protocol::u32;
using protocol::u64;

/// How many rings there are of each kind, and their size.
struct PoolShape {
  u32 sm_count = 0;
  u32 warps_per_sm = 0;
  u32 spare_rings = 0;
  u32 lent_rings = 0;
  u32 ring_words = 0;
  bool bursts = false;  ///< Each ring has a twin on the device.

  [[nodiscard]] u32 home_rings() const { return sm_count * warps_per_sm; }
  [[nodiscard]] std::size_t slot_bytes() const { return sizeof(u64) * rings() * ring_words; }
  [[nodiscard]] u32 rings() const { return home_rings() + spare_rings + lent_rings; }
};

/// The host's half of the shared memory: a view of one zeroed block that producers can reach.
class RingPool {
 public:
  [[nodiscard]] static std::size_t bytes_for(const PoolShape& shape);

  RingPool(const PoolShape& shape, void* memory);

  [[nodiscard]] const PoolShape& shape() const { return shape_; }
  [[nodiscard]] u64* slots(u32 ring) const;
  [[nodiscard]] u32* head_hint(u32 ring) const { return front_->head_hints + ring; }
  [[nodiscard]] u32* tail(u32 ring) const { return front_->tails + ring; }
  [[nodiscard]] u32* heartbeat() const { return &front_->heartbeat; }
  [[nodiscard]] protocol::NameSlot* names() const { return front_->names; }

  /// Nothing until the name's text has arrived.
  [[nodiscard]] std::optional<std::string> name(u32 slot) const;

  /// What the start of a ring's staging area must hold before its first use.
  [[nodiscard]] protocol::RingState initial_state(u32 ring, u64* twins) const;

 private:
  struct Front {
    u32 head_hints[protocol::kMaxRings];
    u32 tails[protocol::kMaxRings];
    protocol::NameSlot names[protocol::kNameSlots];
    alignas(4096) u32 heartbeat;
  };

  PoolShape shape_;
  Front* front_;
};

}  // namespace accelscope::recording
