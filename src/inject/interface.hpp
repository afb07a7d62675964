#pragma once

#include <cstdint>

namespace accelscope::cupti {
struct Call;
}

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
/// The pattern of the kernels to look inside, their sites, and the launches to leave out first.
constexpr const char* kInsideVariable = "ACCELSCOPE_RECORD_INSIDE";
constexpr const char* kSitesVariable = "ACCELSCOPE_RECORD_SITES";
constexpr const char* kWarmUpVariable = "ACCELSCOPE_RECORD_WARM_UP";
/// The window is closed while the folder has a file of this name.
constexpr const char* kPausedFile = ".paused";

enum Want : unsigned {
  kActivity = 1,  ///< Kernels, copies and ranges.
  kCalls = 2,
  kStacks = 4,
  kMemory = 8,  ///< The ledger. This and the rest go on while the window is closed.
  kTensorStacks = 16,
  kTwins = 32,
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
/// `void(const void* function, const char* name, const void* image)`: tells of a kernel that was
/// loaded before the recording began.
constexpr const char* kLearnFunction = "accelscope_inject_learn";

// Twins need most of accelscope, so they have a library of their own, beside the injected one. The
// two have their own C++ runtimes, and share only these.

constexpr const char* kTwinsLibraryName = "libaccelscope_twins.so";
/// `void(const TwinsHost*, TwinsLibrary*)`.
constexpr const char* kTwinsFunction = "accelscope_twins";
/// A twin's name is its original's, this, and its sites, as in "loops_waits".
constexpr const char* kTwinInfix = "__ascope_twin_";

struct TwinsHost {
  void (*warn)(const char* text);
  /// The time and the device memory that this thread takes between these two are the profiler's.
  void (*begin_making)();
  void (*end_making)();
  /// Call it once CUDA has started, so that this runs before CUDA's own handler.
  void (*stop_at_exit)();
};

/// Call these with the thread's own calls to the driver hidden.
struct TwinsLibrary {
  enum class Interest { none, while_recording, always };

  Interest (*add_function)(std::uint32_t id, const char* name);
  /// Takes its request from the environment.
  void (*start)();
  /// Null stops whichever recording is under way.
  void (*stop)(const char* folder);
  void (*learn)(const void* function, const char* name, const void* image);
  void (*on_call)(std::uint32_t id, const cupti::Call& call, bool is_window_open);
};

}  // namespace accelscope::inject

#define ACCELSCOPE_ENTRY_POINT extern "C" __attribute__((visibility("default")))
