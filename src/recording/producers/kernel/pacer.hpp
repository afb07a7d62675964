#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace accelscope::recording {

/// Holds back a marked launch that would find the pool empty. A wait there distorts no scope.
/// Launches run long after they are made, so it goes by what earlier ones have used. Thread-safe.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  struct News {
    std::uint64_t started_flow = 0;
    std::uint32_t used_chunks = 0;  ///< So far. It wraps.
    std::uint32_t free_chunks = 0;
    bool has_backlog = false;  ///< More will be free soon.
  };

  /// `chunks` can be free at most.
  Pacer(std::uint32_t chunks, std::chrono::milliseconds timeout)
      : margin_(chunks / 8), timeout_(timeout), news_{.free_chunks = chunks} {}

  void tell(const News& news);
  /// Returns once the launch has room, or nothing has happened for a while.
  void admit(std::uint64_t flow);
  [[nodiscard]] bool has_room(std::uint64_t flow) const;

 private:
  struct Mark {
    std::uint64_t flow = 0;
    std::uint32_t used_chunks = 0;
  };

  [[nodiscard]] bool fits(std::uint64_t flow) const;

  std::uint32_t margin_;
  std::chrono::milliseconds timeout_;
  mutable std::mutex mutex_;
  std::condition_variable told_;
  News news_;
  Mark older_;  // The rate is taken from here on.
  Mark newer_;
  Mark before_latest_;  // The last news from before the latest launch started.
  std::uint64_t changes_ = 0;
  std::uint64_t gave_up_at_ = ~std::uint64_t{0};
};

}  // namespace accelscope::recording
