#pragma once

#include <pthread.h>

#include <atomic>

namespace accelscope {

/// Tells whether its owner has been copied by a fork, and so has none of its threads and may find
/// its locks held for good.
class ForkMark {
 public:
  [[nodiscard]] bool was_forked() const { return forks_ != forks_so_far_; }

 private:
  static inline constinit std::atomic<unsigned> forks_so_far_ = 0;
  // At load: a child could inherit the guard of a function's static while another thread holds it.
  [[gnu::used]] static inline const int registered_ =
      pthread_atfork(nullptr, nullptr, [] { ++forks_so_far_; });

  unsigned forks_ = forks_so_far_;
};

}  // namespace accelscope
