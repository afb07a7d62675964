#pragma once

#include <sys/types.h>

namespace accelscope::launcher {

/// Tells a signal that was sent to our whole process group, and so reached the command, from one
/// that was sent to us alone. The signal itself does not say, so a small process in the group
/// notes which ones it gets too.
class Witness {
 public:
  /// Block the signals first, and start no thread before.
  Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool also_got(int signal) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace accelscope::launcher
