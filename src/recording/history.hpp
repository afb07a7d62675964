#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "accelscope/session.hpp"

namespace accelscope::recording {

/// The latest runs, for a session that keeps only its last seconds. Thread-safe.
class History {
 public:
  History(std::chrono::milliseconds window, std::uint64_t most_bytes)
      : window_(window), most_bytes_(most_bytes) {}

  void add(const Run& run);

  /// Visits what is kept, oldest first, less the ends whose begin is gone. Recording goes on
  /// meanwhile. Returns false if the byte limit has cut the window short.
  bool replay(const std::function<void(const Run&)>& visit);

 private:
  using Clock = std::chrono::steady_clock;
  struct StoredRun {
    Clock::time_point arrived;
    Run run;
    std::vector<Event> events;

    [[nodiscard]] std::size_t bytes() const { return sizeof(StoredRun) + events.size() * sizeof(Event); }
  };

  void forget_old(Clock::time_point now);

  std::chrono::milliseconds window_;
  std::uint64_t most_bytes_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const StoredRun>> runs_;
  std::uint64_t bytes_ = 0;
  Clock::time_point cut_until_;
};

}  // namespace accelscope::recording
