#pragma once

// How a recording and the injected library tell each other things. Each process writes traces into
// the folder that `recording::kRecordFolderVariable` names.
namespace accelscope::inject {

constexpr const char* kLibraryName = "libaccelscope_inject.so";
/// The library's path, where it is not in its usual place.
constexpr const char* kLibraryVariable = "ACCELSCOPE_INJECT";
/// The path of a CUPTI to use in place of the one that would be found.
constexpr const char* kCuptiVariable = "ACCELSCOPE_CUPTI";

/// The sum of some `Want` bits, in decimal.
constexpr const char* kWantsVariable = "ACCELSCOPE_RECORD_WANTS";
/// Milliseconds. A process deletes its activity once it is older.
constexpr const char* kKeepLastVariable = "ACCELSCOPE_RECORD_KEEP_LAST";
/// The window is closed while the folder has a file of this name.
constexpr const char* kPausedFile = ".paused";

enum Want : unsigned {
  kActivity = 1,  ///< Kernels, copies and ranges.
  kCalls = 2,
  kStacks = 4,
  kMemory = 8,  ///< The ledger. This and the next go on while the window is closed.
  kTensorStacks = 16,
};

// The entry points for a program that records itself.

/// `void()`: starts to record as the variables now say, beside any other recording.
constexpr const char* kStartFunction = "accelscope_inject_start";
/// `void()`: waits for the work that has been submitted.
constexpr const char* kWaitFunction = "accelscope_inject_wait";
/// `void(const char* folder)`: finishes the traces in that folder.
constexpr const char* kStopFunction = "accelscope_inject_stop";
/// `void(const char* path)`: starts the ledger if it is off, and writes it there as a trace.
constexpr const char* kLedgerFunction = "accelscope_inject_ledger";

}  // namespace accelscope::inject

#define ACCELSCOPE_ENTRY_POINT extern "C" __attribute__((visibility("default")))
