#pragma once

#include <cstdint>
#include <utility>

namespace accelscope::recording {

/// While it lives, this thread's host events belong to a task, such as one of asyncio's. 0 is none.
class InTask {
 public:
  explicit InTask(std::uint64_t task) : outer_(std::exchange(current_, task)) {}
  InTask(const InTask&) = delete;
  InTask& operator=(const InTask&) = delete;
  ~InTask() { current_ = outer_; }

  [[nodiscard]] static std::uint64_t current() { return current_; }

 private:
  static inline thread_local std::uint64_t current_ = 0;
  std::uint64_t outer_;
};

}  // namespace accelscope::recording
