#pragma once

#include <functional>

#include "inject/memory/ledger.hpp"

namespace accelscope::inject {

/// Splits the memory of PyTorch's caching allocator into tensors, fragments and cache. That
/// allocator reports each tensor to its profiler through two functions of libc10, and we listen in.
/// A block of device memory is part of the cache from when the first tensor lands in it.
class Tensors {
 public:
  /// `on_failure` is told the device's ordinal and the size when the allocator gives up.
  Tensors(Ledger& ledger, std::function<void(int, std::uint64_t)> on_failure);

  /// From now on, in any PyTorch that the process has or loads. A process can have only one.
  void listen();

  void add_block(Ledger::Entry& entry, std::uint64_t address, std::int64_t size, Ledger::Book book,
                 const Owner& owner);
  void remove_block(Ledger::Entry& entry, std::uint64_t address);
  /// Without their stacks, tensors are only sums. This writes those that have changed.
  void write_sums(Ledger::Entry& entry);

 private:
  struct Sums {
    std::int64_t bytes = 0;  // These two are of tensors that have no account of their own.
    std::int64_t count = 0;
    std::int64_t fragmented = 0;
  };
  struct Cache {
    Sums now;
    Sums written;
    std::int64_t live = 0;
    std::int64_t highest = 0;  // Since the blocks last changed.
  };
  struct Block {
    std::int64_t size = 0;
    Ledger::Book book = 0;
    Owner owner;
    std::int64_t live = 0;
    bool in_cache = false;
  };
  struct Device {
    std::int8_t type;
    std::int8_t index;
  };

  static void on_usage(void* address, std::int64_t change, std::size_t allocated,
                       std::size_t reserved, Device device);
  static void on_out_of_memory(std::int64_t size, std::size_t allocated, std::size_t reserved,
                               Device device);
  static void* replacement(const char* name);
  void record(std::uint64_t address, std::int64_t change);
  void move_block(Ledger::Entry& entry, Block& block, bool into_cache);

  Ledger& ledger_;
  std::function<void(int, std::uint64_t)> on_failure_;
  Ledger::Account unknown_tensors_;
  Ledger::Account fragments_;
  // The ledger's lock guards these.
  std::map<std::uint64_t, Block> blocks_;
  std::map<Ledger::Book, Cache> caches_;
  std::unordered_map<std::uint32_t, Ledger::Account> accounts_;  // By stack.
  std::unordered_map<std::uint64_t, Ledger::Account> tensors_;   // By address.
};

}  // namespace accelscope::inject
