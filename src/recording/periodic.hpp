#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace accelscope::recording {

/// Calls a function on a thread of its own, until it returns false or this is destroyed.
class Periodic {
 public:
  Periodic(std::chrono::nanoseconds period, std::function<bool()> action)
      : thread_([period, action = std::move(action)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any never;
          std::unique_lock lock(mutex);
          while (!never.wait_for(lock, stop, period, [&] { return stop.stop_requested(); }) &&
                 action()) {
          }
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace accelscope::recording
