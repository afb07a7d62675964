#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>

namespace accelscope::recording {

/// For a thread of ours. The program's handlers belong on its own threads, and a full or closed
/// file must not kill it.
inline void leave_signals_to_the_program() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

/// Calls a function on a thread of its own, until it returns false or this is destroyed.
class Periodic {
 public:
  Periodic(std::chrono::nanoseconds period, std::function<bool()> action)
      : thread_([period, action = std::move(action)](const std::stop_token& stop) {
          leave_signals_to_the_program();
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
