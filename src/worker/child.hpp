#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/deadline.hpp"

namespace accelscope::worker {

/// ACCELSCOPE_WORKER, or accelscope-worker beside this program or library, in `hint`, or on PATH.
[[nodiscard]] std::string find_worker_program(const std::string& hint);

/// A child process. It dies with the thread that starts it, so that thread must outlast it.
class Child {
 public:
  /// Runs the command by exec, with our pid as a last argument. The descriptors become
  /// kChildSocket and kChildStaging.
  Child(std::vector<std::string> command, int socket, int staging);

  [[nodiscard]] int pid() const noexcept { return pid_; }

  /// Whether it has ended by the deadline.
  [[nodiscard]] bool wait(Deadline deadline);
  /// Kills it unless it has ended, and reaps it.
  void kill();

  /// Once it has ended: "exited with status 3", "was killed by signal 9 (Killed)".
  [[nodiscard]] std::string fate() const;
  [[nodiscard]] bool ended_well() const noexcept { return status_.value_or(0) == 0; }

 private:
  int pid_ = 0;
  bool ended_ = false;
  std::optional<int> status_;  // None if the program reaps children itself.
};

}  // namespace accelscope::worker
