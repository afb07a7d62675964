#pragma once

#include "recording/producers/kernel/kernel_events.hpp"
#include "recording/recording.hpp"

namespace accelscope::recording {

/// What a `Session` is a front for.
class SessionCore : public Recording {
 public:
  explicit SessionCore(const SessionOptions& options, const Overrides& overrides = {});

  [[nodiscard]] KernelEvents& kernels() const { return kernels_; }

 private:
  SessionCore(std::unique_ptr<Target> target, const SessionOptions& options,
              const Overrides& overrides);

  KernelEvents& kernels_;
};

}  // namespace accelscope::recording
