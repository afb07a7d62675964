#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace accelscope::launcher {

struct RecordedCommand {
  std::vector<std::string> arguments;
  std::filesystem::path output;
  std::string mode;  ///< See kRecordModeVariable.
  std::chrono::milliseconds interval{50};
};

struct CommandOutcome {
  int wait_status = 0;
  std::size_t recordings = 0;  ///< Sessions that the command and its children opened.
  std::map<std::string, std::uint64_t> peaks;
};

/// Runs a command with recording on, samples memory, passes signals on, and joins all into one
/// trace. Until then the parts are in the folder `<output>.parts`. Call it before starting threads.
[[nodiscard]] CommandOutcome record_command(const RecordedCommand& command);

}  // namespace accelscope::launcher
