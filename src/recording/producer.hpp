#pragma once

#include "accelscope/session.hpp"

namespace accelscope::recording {

/// A source of events. It writes them to the recording's `Output`, and takes memory and threads
/// only once it is used. The recording never calls two of the first three at once.
class Producer {
 public:
  virtual ~Producer() = default;

  virtual void set_paused(bool paused) = 0;
  /// Waits for the work that has been started, and until its events are in the output.
  virtual void flush() = 0;
  /// Flushes and stops. After a failure it keeps what it can, and then throws.
  virtual void close() = 0;

  /// Puts what has happened so far in the output, without waiting for the device.
  virtual void catch_up() = 0;
  /// What it adds to the session's counts.
  [[nodiscard]] virtual SessionStats stats() const { return {}; }
};

inline void operator+=(SessionStats& total, const SessionStats& part) {
  total.events += part.events;
  total.dropped += part.dropped;
  total.stalls += part.stalls;
  total.stall_ns += part.stall_ns;
}

}  // namespace accelscope::recording
