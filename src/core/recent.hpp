#pragma once

#include <algorithm>
#include <chrono>
#include <memory>

#include "accelscope/machine.hpp"
#include "core/deadline.hpp"

namespace accelscope {

/// How old a monitor lets a costly reading grow: this many intervals, and at most as many seconds.
enum class Pace { state = 5, counters = 30 };

/// The last value of a costly reading. Thread-safe, and no lock is held while it is read.
template <class T>
class Recent {
 public:
  explicit Recent(Pace pace) : pace_(pace) {}

  /// `still_serves(value)` may ask for a fresh one early.
  template <class Read, class Check>
  [[nodiscard]] std::shared_ptr<const T> get(const Query& query, Read read,
                                             Check still_serves) const {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::milliseconds step(std::min<std::uint32_t>(query.interval_ms, 1000));
    auto lock = lock_process_state();
    std::shared_ptr<const T> value = value_;
    // Half a step short, so that a read which is due does not miss by a moment.
    const bool is_young = now - time_ < step * static_cast<int>(pace_) - step / 2;
    lock.unlock();
    if (value && is_young && step.count() != 0 && still_serves(*value)) return value;
    value.reset(new T(read()));  // In place, for a value that cannot move.
    lock.lock();
    value_ = value;
    time_ = now;
    return value;
  }

  template <class Read>
  [[nodiscard]] std::shared_ptr<const T> get(const Query& query, Read read) const {
    return get(query, read, [](const T&) { return true; });
  }

 private:
  Pace pace_;
  mutable std::shared_ptr<const T> value_;
  mutable std::chrono::steady_clock::time_point time_;
};

}  // namespace accelscope
