#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "accelscope/worker.hpp"
#include "worker/arena.hpp"

namespace accelscope::worker {

struct Block {
  void* memory = nullptr;
  std::uint64_t size = 0;      ///< As asked.
  std::uint64_t capacity = 0;  ///< As taken from the arena.
  /// How many DLPack tensors use it. Their deleters may run on any thread, at any time.
  std::shared_ptr<std::atomic<int>> tensors = std::make_shared<std::atomic<int>>(0);
};

/// Names an arena's blocks, counts their bytes, and pools freed ones where the driver does not.
class Allocator {
 public:
  Allocator(Device device, std::unique_ptr<Arena> arena);
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

  [[nodiscard]] Arena& arena() const noexcept { return *arena_; }

  /// Ids are never used again. Throws `out_of_memory`, saying who holds the memory.
  [[nodiscard]] std::uint64_t allocate(std::uint64_t size);
  void free(std::uint64_t id);

  /// Throws `freed_buffer` or `foreign_buffer`.
  [[nodiscard]] const Block& find(std::uint64_t id) const;

  [[nodiscard]] AllocatorStats stats();
  std::uint64_t trim();

 private:
  [[nodiscard]] Block take(std::uint64_t size);
  void collect();
  [[nodiscard]] std::uint64_t committed();
  /// `limit` is the driver's own reason, if it gave one.
  [[nodiscard]] OutOfMemoryError shortage(std::uint64_t size, std::string_view limit);

  Device device_;
  std::unique_ptr<Arena> arena_;
  bool driver_pools_;
  std::unordered_map<std::uint64_t, Block> live_;
  std::vector<Block> freed_;                  // Until no tensor uses them, they count as live.
  std::multimap<std::uint64_t, void*> pool_;  // By capacity.
  std::uint64_t last_id_ = 0;
  AllocatorStats stats_;
};

}  // namespace accelscope::worker
