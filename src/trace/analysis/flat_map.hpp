#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "accelscope/events.hpp"

namespace accelscope::trace {

/// One launch of one source, or one block of it.
struct Place {
  std::uint64_t launch = 0;
  std::uint64_t block = 0;
  std::uint32_t source = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

constexpr Place launch_of(const Track& track) { return {track.launch, 0, track.source}; }
constexpr Place block_of(const Track& track) { return {track.launch, track.block, track.source}; }

constexpr std::uint64_t hash_of(std::uint64_t key) {
  key = (key ^ key >> 32) * 0x9E37'79B9'7F4A'7C15;
  return key ^ key >> 32;
}
constexpr std::uint64_t hash_of(const Place& key) {
  return hash_of(hash_of(key.launch + (std::uint64_t{key.source} << 44)) + key.block);
}
constexpr std::uint64_t hash_of(const Track& key) {
  return hash_of(hash_of(block_of(key)) + key.warp + (std::uint64_t{key.lane} << 16));
}

/// An open-addressed hash map. It is consulted for every run, where the node allocations of
/// std::unordered_map would cost more than the events. Inserting and erasing move values.
template <class Key, class Value>
class FlatMap {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] Value* find(const Key& key) {
    Slot& slot = slots_[position(key)];
    return slot.used ? &slot.value : nullptr;
  }

  Value& operator[](const Key& key) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[position(key)];
    if (!slot.used) {
      slot = {key, true};
      ++size_;
    }
    return slot.value;
  }

  void erase(const Key& key) {
    std::size_t hole = position(key);
    if (!slots_[hole].used) return;
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = (hole + 1) & mask; slots_[at].used; at = (at + 1) & mask) {
      if (((at - hash_of(slots_[at].key)) & mask) >= ((at - hole) & mask)) {
        slots_[std::exchange(hole, at)] = std::move(slots_[at]);
      }
    }
    slots_[hole].used = false;
    --size_;
  }

  template <class Visit>
  void for_each(const Visit& visit) {
    for (Slot& slot : slots_) {
      if (slot.used) visit(std::as_const(slot.key), slot.value);
    }
  }

  void clear() {
    for (Slot& slot : slots_) slot.used = false;
    size_ = 0;
  }

 private:
  struct Slot {
    Key key{};
    bool used = false;
    Value value{};
  };

  [[nodiscard]] std::size_t position(const Key& key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash_of(key) & mask;
    while (slots_[at].used && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.used) slots_[position(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t size_ = 0;
};

}  // namespace accelscope::trace
