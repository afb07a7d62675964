#pragma once

#include "launcher/parts.hpp"

namespace accelscope::launcher {

struct RecordedCommand {
  std::vector<std::string> arguments;
  RecordOptions options;
  Variables variables;    ///< For the command, beside those of the recording.
  int window_signal = 0;  ///< Opens and closes the window, and is not passed on.
};

struct CommandOutcome {
  int wait_status = 0;
  std::optional<std::size_t> recordings;  ///< Absent if the trace could not be written.
  std::map<std::string, std::uint64_t> peaks;
};

/// Runs a command with recording on, samples the machine, passes signals on, and joins all into one
/// trace. Once the command has started, trouble is logged and not thrown. Call it before starting
/// threads.
[[nodiscard]] CommandOutcome record_command(const RecordedCommand& command);

}  // namespace accelscope::launcher
