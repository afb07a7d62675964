#include "worker/allocator.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/units.hpp"
#include "core/usage.hpp"
#include "worker/keep.hpp"

namespace accelscope::worker {
namespace {

constexpr std::uint64_t kImpossibleSize = std::uint64_t{1} << 60;
constexpr std::size_t kProcessesShown = 3;

}  // namespace

Allocator::Allocator(Device device, std::unique_ptr<Arena> arena)
    : device_(std::move(device)), arena_(std::move(arena)), driver_pools_(arena_->pool_bytes()) {}

Allocator::~Allocator() {
  try {
    while (!live_.empty()) free(live_.begin()->first);
    trim();
  } catch (const Error& error) {
    log::debug("{}: releasing a worker's memory: {}", device_.id(), error.what());
  }
  // Tensors that outlive the worker keep their memory, and so its context, for good.
  if (!freed_.empty()) keep_for_good(std::move(arena_));
}

Block Allocator::take(std::uint64_t size) {
  if (size >= kImpossibleSize) return {};
  const std::uint64_t capacity = arena_->footprint(size);
  const auto pooled = pool_.lower_bound(capacity);
  if (pooled != pool_.end() && pooled->first <= capacity + capacity / 8) {
    const auto node = pool_.extract(pooled);
    return {node.mapped(), size, node.key()};
  }
  void* memory = arena_->allocate(capacity);
  if (memory == nullptr && trim() != 0) memory = arena_->allocate(capacity);
  if (memory != nullptr && !driver_pools_) stats_.committed_bytes += capacity;
  return {memory, size, capacity};
}

std::uint64_t Allocator::allocate(std::uint64_t size) {
  if (size == 0) fail(ErrorCode::bad_input, "a buffer needs at least one byte");
  collect();
  Block block;
  std::string limit;
  try {
    block = take(size);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    limit = fmt::format("; {}", error.what());
  }
  if (block.memory == nullptr) {
    trim();  // A driver's pool may have grown in the attempt.
    throw shortage(size, limit);
  }
  live_.emplace(++last_id_, std::move(block));
  ++stats_.live_buffers;
  stats_.live_bytes += size;
  stats_.peak_live_bytes = std::max(stats_.peak_live_bytes, stats_.live_bytes);
  stats_.peak_committed_bytes = std::max(stats_.peak_committed_bytes, committed());
  return last_id_;
}

const Block& Allocator::find(std::uint64_t id) const {
  if (const auto found = live_.find(id); found != live_.end()) return found->second;
  if (id == 0 || id > last_id_) fail(ErrorCode::foreign_buffer, "it never made buffer {}", id);
  fail(ErrorCode::freed_buffer, "buffer {} has been freed", id);
}

void Allocator::free(std::uint64_t id) {
  freed_.push_back(find(id));
  live_.erase(id);
  collect();
}

void Allocator::collect() {
  for (std::size_t i = freed_.size(); i-- > 0;) {
    if (*freed_[i].tensors != 0) continue;
    std::swap(freed_[i], freed_.back());
    const Block block = std::move(freed_.back());
    freed_.pop_back();
    --stats_.live_buffers;
    stats_.live_bytes -= block.size;
    if (driver_pools_) {
      arena_->release(block.memory, block.capacity);
    } else {
      pool_.emplace(block.capacity, block.memory);
    }
  }
}

std::uint64_t Allocator::committed() {
  if (driver_pools_) stats_.committed_bytes = *arena_->pool_bytes();
  return stats_.committed_bytes;
}

AllocatorStats Allocator::stats() {
  collect();
  stats_.peak_committed_bytes = std::max(stats_.peak_committed_bytes, committed());
  return stats_;
}

std::uint64_t Allocator::trim() {
  collect();
  const std::uint64_t before = committed();
  arena_->trim_pool();
  while (!pool_.empty()) {
    const auto node = pool_.extract(pool_.begin());
    stats_.committed_bytes -= node.key();
    arena_->release(node.mapped(), node.key());
  }
  return before - std::min(before, committed());
}

OutOfMemoryError Allocator::shortage(std::uint64_t size, std::string_view limit) {
  const auto because = [&](const std::string& holders, std::optional<std::uint64_t> free) {
    return OutOfMemoryError(fmt::format("needs {} ({} bytes) but {}{}", format_bytes(size),
                                        format_count(size), holders, limit),
                            size, free);
  };
  const std::uint64_t held = committed();
  const std::string own = fmt::format("this worker holds {} in {} buffer{}", format_bytes(held),
                                      stats_.live_buffers, stats_.live_buffers == 1 ? "" : "s");
  try {
    const auto [free, total] = arena_->memory_info();
    std::string text =
        fmt::format("{} is free of {}; {}", format_bytes(free), format_bytes(total), own);
    if (total > free + held) {
      text += fmt::format(
          ", and other allocators and programs hold {}{}", format_bytes(total - free - held),
          largest_holders(device_.info({.details = false, .sensors = false}), kProcessesShown));
    }
    return because(text, free);
  } catch (const Error& error) {
    return because(fmt::format("what is free is unknown ({}); {}", error.what(), own), {});
  }
}

}  // namespace accelscope::worker
