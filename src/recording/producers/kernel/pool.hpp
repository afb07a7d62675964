#pragma once

#include <vector>

#include "recording/producers/kernel/spill.hpp"

namespace accelscope::recording {

/// The host's side of the board and the pool: it sets them up, learns which log took which chunk,
/// and hands chunks out again. One thread uses it at a time.
class Pool {
 public:
  struct Taken {
    u32 log = 0;
    u32 chunk = 0;
  };

  /// Leaves the switch off.
  Pool(Target& target, const PoolShape& shape, const SessionOptions& options);

  [[nodiscard]] const PoolShape& shape() const { return shape_; }
  [[nodiscard]] const Addresses& addresses() const { return at_; }
  [[nodiscard]] u64 address_of(u32 chunk) const {
    return at_.pool + u64{chunk} * shape_.chunk_bytes;
  }

  /// The chunk that each warp slot's log starts with, so that no first launch queues for tickets.
  [[nodiscard]] std::vector<Taken> first_chunks() const;
  /// The tickets that have been used since the last call, in order.
  [[nodiscard]] std::vector<Taken> poll();
  /// As of the last poll, unless the pool is in host memory.
  [[nodiscard]] const protocol::Progress& progress() const { return host_->progress; }
  [[nodiscard]] u32 used_tickets() const { return used_; }
  /// Chunks that no log holds and that need no reading.
  [[nodiscard]] u32 free_chunks() const { return supplied_ - used_ + returned_count_; }
  /// Every log's entry, just now.
  [[nodiscard]] std::span<const protocol::LogEntry> read_logs();

  /// For a chunk with Spill::kSpilled in its number.
  void read_spilled(u32 chunk, u64* to) { spill_.value().read(chunk, to); }
  void give_back(u32 chunk);
  /// Starts to write zeros over these chunks.
  void clear(u32 first, u32 count);
  /// Clears and supplies what has been given back. `is_idle`: no more is about to be.
  void resupply(bool is_idle);

  void set_on(bool on);
  /// Also tells a warp that outlives the session not to wait. Returns the version of a kernel that
  /// could not record, or 0.
  u32 close();

 private:
  static constexpr std::size_t kZeroBytes = 1 << 20;
  struct Buffers {
    protocol::Progress progress;
    protocol::Switch on;
    u32 credit;
    protocol::LogEntry logs[protocol::kNoLog];
    char zeros[kZeroBytes];
  };

  void write_board(const SessionOptions& options);
  [[nodiscard]] std::vector<Taken> poll_main();
  void supply(u32 first_chunk, u32 count);
  void publish_supply(u32 first_ticket);
  template <class Copy>
  void for_ticket_ranges(u32 first, u32 last, const Copy& copy) const;

  Target& target_;
  PoolShape shape_;
  Addresses at_;
  Buffers* host_;
  u64* tickets_;  // The chunk of each, as it was written.
  u64* tickets_read_;
  std::optional<Spill> spill_;
  u32 supplied_ = 0;
  u32 used_ = 0;
  std::vector<char> is_returned_;
  u32 returned_count_ = 0;
  bool has_news_ = false;
};

}  // namespace accelscope::recording
