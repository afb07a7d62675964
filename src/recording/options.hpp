#pragma once

#include "accelscope/detail/protocol.hpp"
#include "accelscope/session.hpp"

namespace accelscope::recording {

/// Throws `bad_input` naming the option that is out of range.
void validate(const SessionOptions& options);

[[nodiscard]] inline bool waits_for_ever(const SessionOptions& options) {
  return options.timeout >= std::chrono::minutes(2);
}

/// The fields of the control block that the options decide.
[[nodiscard]] protocol::Control settings_from(const SessionOptions& options);

[[nodiscard]] protocol::u32 drain_threads_for(const SessionOptions& options);

}  // namespace accelscope::recording
