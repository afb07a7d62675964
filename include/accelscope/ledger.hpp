#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "accelscope/program_folder.hpp"

namespace accelscope {

/// The bytes of one kind that one library holds, or that its calls made the driver take.
struct MemoryOwner {
  std::string library;  ///< "libnccl.so.2". Empty where none is to blame.
  std::string kind;     ///< "allocation", "context", "local memory", "tensors", ...
  std::int64_t bytes = 0;
  std::int64_t count = 0;  ///< Of live allocations. 0 for memory that no call asked for.
};

/// The part of an owner's memory that came from one place in the program.
struct MemoryStack : MemoryOwner {
  std::string kernel;               ///< Whose first launch took it, or empty.
  std::vector<std::string> frames;  ///< The innermost first.
};

struct FailedAllocation {
  struct Holder {
    std::string process;  ///< "4411 (python)".
    std::uint64_t bytes = 0;
  };

  std::int64_t at_ns = 0;
  std::optional<std::uint64_t> asked_bytes;  ///< These two are absent if the driver does not tell.
  std::optional<std::uint64_t> free_bytes;
  std::string library;
  std::vector<std::string> frames;
  std::vector<Holder> other_processes;  ///< The largest on the device.
};

/// What one process holds on one device at one moment. Lists have the largest first.
struct DeviceLedger {
  std::string device;  ///< "nvidia:0", "opencl:1".
  std::uint64_t pid = 0;
  std::int64_t at_ns = 0;  ///< From the trace's first event.
  std::int64_t bytes = 0;  ///< The owners' and the unexplained.
  /// The driver's figure for the process, less the owners'. Absent if it gives none.
  std::optional<std::int64_t> unexplained_bytes;
  std::string basis;        ///< What the figures rest on, in words.
  bool began_late = false;  ///< What came before is the owner "before the ledger".
  std::vector<MemoryOwner> owners;
  std::vector<MemoryStack> stacks;
  std::vector<MemoryOwner> apart;  ///< Pinned host, managed and imported memory. Not in `bytes`.
  std::optional<FailedAllocation> failure;  ///< The first allocation that failed for good.
};

/// What this process holds now, on each device that it has used through CUDA or OpenCL. The first
/// call starts the ledger, unless `accelscope record` has, so make one before using a device.
[[nodiscard]] std::vector<DeviceLedger> memory_ledger(
    const char* program_dir = ACCELSCOPE_PROGRAM_DIR);

}  // namespace accelscope
