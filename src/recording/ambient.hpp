#pragma once

#include <filesystem>

namespace accelscope {
struct SessionOptions;
}

// How `accelscope record` turns recording on in the programs that it starts.
namespace accelscope::recording {

/// The folder in which each process writes a trace for each device.
constexpr const char* kRecordFolderVariable = "ACCELSCOPE_RECORD";
/// "flush-each-event", "bursts" or nothing.
constexpr const char* kRecordModeVariable = "ACCELSCOPE_RECORD_MODE";

/// All that the recording asks of a session but its device and path. Throws `bad_input`.
[[nodiscard]] SessionOptions ambient_options();
[[nodiscard]] std::filesystem::path new_part_in(const std::filesystem::path& folder);

/// Closes this process's sessions that write to that folder.
void close_ambient_sessions(const std::filesystem::path& folder);

}  // namespace accelscope::recording
