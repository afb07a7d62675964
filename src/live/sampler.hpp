#pragma once

#include <condition_variable>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <thread>

#include "accelscope/system.hpp"
#include "live/history.hpp"

namespace accelscope::live {

struct Sample {
  Machine machine;
  std::string error;  ///< Why there is no machine, such as that a chosen device has gone.
  std::chrono::system_clock::time_point time;
  std::chrono::duration<double> duration{};
};

/// Reads the machine at a fixed pace on one thread, however many look at the result.
class Sampler {
 public:
  /// Takes the first sample, and throws if that fails. `notify` follows each later one.
  Sampler(
      System system, std::vector<std::string> selectors, Query query,
      std::chrono::milliseconds interval, std::function<void()> notify = [] {});

  [[nodiscard]] std::shared_ptr<const Sample> latest() const;
  [[nodiscard]] std::string history_json() const;

 private:
  [[nodiscard]] Sample take() const;
  void run(const std::stop_token& stop, std::chrono::milliseconds interval);

  System system_;
  std::vector<std::string> selectors_;
  Query query_;
  std::function<void()> notify_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Sample> latest_;
  History history_;
  std::jthread thread_;
};

/// Turns signals into reads. Make it before any thread, so that all threads block them.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] int next() const;

 private:
  int descriptor_ = -1;
};

}  // namespace accelscope::live
