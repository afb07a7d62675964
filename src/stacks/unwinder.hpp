#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "stacks/modules.hpp"

namespace accelscope::stacks {

/// Finds the calling thread's return addresses. Unwinding takes a microsecond a frame, and a
/// program launches from the same few stacks again and again. So a stack is remembered with where
/// its return addresses lay, and is known again when they all lie there. Thread-safe.
class Unwinder {
 public:
  /// Replaces `addresses`, the innermost first. It stops before the first frame in `until`.
  void unwind(std::vector<std::uintptr_t>& addresses, const Module* until);

 private:
  struct Frame {
    const std::uintptr_t* slot;
    std::uintptr_t address;
  };
  struct Walk {
    std::vector<Frame> frames;
    const Module* until = nullptr;
    bool stopped = false;  // The last frame is in `until`.
    bool checkable = true;
  };

  std::mutex mutex_;
  std::unordered_map<const void*, std::vector<Walk>> walks_;  // By the depth of the stack.
  std::size_t remembered_ = 0;
};

}  // namespace accelscope::stacks
