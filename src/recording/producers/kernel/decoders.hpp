#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "recording/producers/kernel/sheet_page.hpp"

namespace accelscope::recording {

/// One chunk of a log or of a sheet.
struct Delivery {
  LogPlace* log = nullptr;
  u32 decoder = 0;  ///< A log keeps to one, since a track must stay in one stream of the file.
  u32 chunk = 0;
  u32 chunk_number = 0;
  u64 order = 0;             ///< Among all chunks, by when they were taken.
  bool is_complete = false;  ///< The log has gone on to another, so all of it is expected.
  const u64* words = nullptr;
  bool is_done = false;  ///< Set once a complete one has been read.
  SheetPage* page = nullptr;
};

/// Threads that each run a LogReader. They share no lock with a thread that waits for the device.
class Decoders {
 public:
  struct Task {
    std::span<Delivery> deliveries;
    u32 chunk_words = 0;
    bool is_urgent = false;
    bool gives_up = false;  ///< A complete chunk counts as read, whatever it lacks.
    bool flushes = false;
  };

  Decoders(u32 count, Output& output, u32 source, Clocks clocks, const protocol::Texts& texts);
  Decoders(const Decoders&) = delete;
  Decoders& operator=(const Decoders&) = delete;
  ~Decoders() { stop(); }

  /// Only when they are idle.
  void start(const Task& task);
  void wait();
  void stop();

  /// While they work, only for their counts.
  [[nodiscard]] std::deque<LogReader>& readers() { return readers_; }

 private:
  void work(u32 index);
  void run(u32 index, const Task& task);

  std::deque<LogReader> readers_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  Task task_;
  u64 tasks_ = 0;
  u32 busy_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace accelscope::recording
