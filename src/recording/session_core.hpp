#pragma once

#include "recording/producers/kernel/kernel_events.hpp"
#include "recording/recording.hpp"

namespace accelscope::recording {

/// What a `Session` is a front for.
class SessionCore : public Recording {
 public:
  explicit SessionCore(const SessionOptions& options, const ShapeOverride& shape = {});
  SessionCore(std::unique_ptr<Target> target, const SessionOptions& options,
              const ShapeOverride& shape);

  [[nodiscard]] KernelEvents& kernels() const { return kernels_; }

  /// These throw in a forked child, before it meets a lock that no thread of its own holds.
  [[nodiscard]] SessionCore& own();
  [[nodiscard]] KernelEvents& for_launch();

 private:
  KernelEvents& kernels_;
};

}  // namespace accelscope::recording
