#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <future>

#include "recording/producers/kernel/decoders.hpp"
#include "recording/producers/kernel/pacer.hpp"
#include "recording/producers/kernel/sheets.hpp"

namespace accelscope::recording {

/// The thread that copies chunks out of the pool while kernels run, and gives them to the decoders.
/// It takes a chunk as soon as its log has gone on to another, and regularly the unfinished
/// ones and the sheets.
class Courier {
 public:
  Courier(Target& target, Pool& pool, Sheets& sheets, Decoders& decoders, Pacer& pacer,
          const Output& output);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier();

  /// Events are about to come, so poll quickly.
  void wake();
  /// Returns when all that was in the pool before the call has been through the decoders.
  void flush();
  /// Runs an action between two rounds, where it has the pool to itself.
  void with_pool(const std::function<void()>& action);

  /// Whether a chunk stayed incomplete, as when a tool rewinds the device's memory.
  [[nodiscard]] bool skipped_events() const { return skipped_events_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Log {
    LogPlace place;
    u32 chunk = 0;
    u32 chunk_number = 0;
    u64 order = 0;
    std::optional<u32> decoder;
  };
  struct Batch {
    u64* buffer = nullptr;
    std::vector<Delivery> deliveries;
  };

  void run();
  bool round(bool sweeps, bool is_urgent);
  void note(const Pool::Taken& taken);
  [[nodiscard]] Delivery delivery_for(Log& log, bool is_complete);
  void queue_unfinished_chunks();
  void queue_sheets();
  void deliver_queue(bool is_urgent);
  void fetch(Batch& batch);
  bool settle();
  void release_all();
  void tell_pacer();

  Target& target_;
  Pool& pool_;
  Sheets& sheets_;
  Decoders& decoders_;
  Pacer& pacer_;
  const Output& output_;
  u32 batch_chunks_;
  std::vector<std::unique_ptr<Log>> logs_;
  std::deque<Delivery> queue_;
  std::array<Batch, 2> batches_;  // The decoders have the first, and the second is being fetched.
  u64 chunks_taken_ = 0;
  u32 decoders_given_ = 0;
  u32 retries_ = 0;
  bool has_failed_ = false;
  std::atomic<bool> skipped_events_ = false;

  std::mutex mutex_;
  std::condition_variable asked_;
  std::vector<std::packaged_task<void()>> requests_;
  std::atomic<bool> is_woken_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace accelscope::recording
