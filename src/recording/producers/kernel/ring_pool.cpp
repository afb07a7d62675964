#include "recording/producers/kernel/ring_pool.hpp"

#include <algorithm>

namespace accelscope::recording {

std::size_t RingPool::bytes_for(const PoolShape& shape) {
  return sizeof(Front) + shape.slot_bytes();
}

RingPool::RingPool(const PoolShape& shape, void* memory)
    : shape_(shape), front_(static_cast<Front*>(memory)) {
  front_->heartbeat = 1;
}

u64* RingPool::slots(u32 ring) const {
  return reinterpret_cast<u64*>(front_ + 1) + std::size_t{ring} * shape_.ring_words;
}

std::optional<std::string> RingPool::name(u32 slot) const {
  const protocol::NameSlot& entry = front_->names[slot];
  if (__atomic_load_n(&entry.ready, __ATOMIC_ACQUIRE) == 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(entry.text),
                     std::min(entry.length, protocol::kMaxNameLength));
}

protocol::RingState RingPool::initial_state(u32 ring, u64* twins) const {
  protocol::RingState state{};
  state.slots = slots(ring);
  state.head_hint = head_hint(ring);
  state.ring_words = shape_.ring_words;
  state.home_sm = ring < shape_.home_rings() ? ring / shape_.warps_per_sm : protocol::kRoams;
  state.hint_words = shape_.ring_words / 8;
  if (shape_.bursts) {
    state.host_slots = state.slots;
    state.slots = twins + std::size_t{ring} * shape_.ring_words;
    state.hint_words = ~0U;
  }
  return state;
}

}  // namespace accelscope::recording
