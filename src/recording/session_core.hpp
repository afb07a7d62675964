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

 private:
  KernelEvents& kernels_;
};

}  // namespace accelscope::recording
