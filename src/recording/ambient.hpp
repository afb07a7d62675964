#pragma once

#include <filesystem>

// How `accelscope record` turns recording on in the programs that it starts.
namespace accelscope::recording {

/// The folder in which each process writes a trace for each device.
constexpr const char* kRecordFolderVariable = "ACCELSCOPE_RECORD";
/// "flush-each-event", "bursts" or nothing.
constexpr const char* kRecordModeVariable = "ACCELSCOPE_RECORD_MODE";

/// Closes this process's sessions that write to that folder.
void close_ambient_sessions(const std::filesystem::path& folder);

}  // namespace accelscope::recording
