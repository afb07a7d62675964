#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "accelscope/session.hpp"
#include "recording/producers/kernel/packet.hpp"
#include "recording/producers/kernel/ring_pool.hpp"

namespace accelscope::recording {

/// Threads that move packets from the rings to a sink each. They poll plain memory, call no
/// driver, and share no lock with a thread that waits for the device.
class Drain {
 public:
  Drain(const RingPool& pool, std::vector<std::unique_ptr<PacketSink>> sinks);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain();

  /// Events are about to come, so poll quickly.
  void wake();

  /// Returns when all that had arrived before the call has been through the sinks.
  void flush();

  /// Flushes and ends the threads. The pool may then go.
  void close();

  [[nodiscard]] SessionStats stats() const;
  /// The part of the dropped events that a sink threw on.
  [[nodiscard]] u64 events_refused() const { return events_refused_; }
  [[nodiscard]] bool skipped_data() const { return skipped_data_; }

  /// What a sink threw, or null. The events of that packet count as dropped.
  [[nodiscard]] std::exception_ptr failure() const;

 private:
  class Sweeper;

  void run(Sweeper& sweeper);
  void stop();

  const RingPool& pool_;
  std::vector<std::unique_ptr<Sweeper>> sweepers_;
  std::vector<std::thread> threads_;
  mutable std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable flushed_;
  std::atomic<u64> flushes_asked_ = 0;
  std::atomic<u64> wakes_ = 0;
  std::atomic<u64> events_refused_ = 0;
  std::atomic<u32> deep_sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> skipped_data_ = false;
  std::exception_ptr failure_;
};

}  // namespace accelscope::recording
