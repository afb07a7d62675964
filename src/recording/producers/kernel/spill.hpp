#pragma once

#include <cstdio>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "recording/periodic.hpp"
#include "recording/producers/kernel/target.hpp"

namespace accelscope::recording {

/// A second pool, in host memory, for when the driver will not copy. Many of its calls, such as
/// cudaFree, keep all others out while they wait for a kernel, and that kernel may be waiting for a
/// chunk. A thread that calls no driver then supplies these, and moves the full ones to a temporary
/// file until the chunks before them can be read. Thread-safe.
class Spill {
 public:
  /// Set in the number of each of its chunks. No two have the same for a long time.
  static constexpr u32 kSpilled = 1U << 31;

  struct Taken {
    u32 log = 0;
    u32 chunk = 0;
    u32 before_ticket = 0;  ///< The main pool's next ticket at the time.
  };

  Spill(Target& target, const PoolShape& shape);

  [[nodiscard]] protocol::Supply supply() const;
  /// What was taken before the main pool's `ticket` or just then, in order.
  [[nodiscard]] std::vector<Taken> take_up_to(u32 ticket);
  void read(u32 chunk, u64* to);
  void release(u32 chunk);

 private:
  struct Place {
    bool is_in_file = false;
    u64 index = 0;  // In chunks.
  };

  void tend();
  void poll();
  void move_to_file(u32 chunk);
  void reuse(u64 index);
  [[nodiscard]] char* memory_of(u64 index) const { return pool_ + index * chunk_bytes_; }

  const Target& target_;
  u32 chunk_bytes_;
  char* pool_;
  u64* supply_;
  std::mutex mutex_;
  std::deque<u32> free_;
  std::vector<u32> offered_;  // The place behind each ticket.
  u32 supplied_ = 0;
  u32 used_ = 0;
  std::deque<Taken> taken_;
  std::unordered_map<u32, u32> latest_of_log_;
  std::vector<u32> full_;
  std::unordered_map<u32, Place> places_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  u64 file_chunks_ = 0;
  u64 chunks_in_file_ = 0;
  Periodic thread_;
};

}  // namespace accelscope::recording
