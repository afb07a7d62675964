#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/device.hpp"
#include "accelscope/future.hpp"
#include "accelscope/ledger.hpp"
#include "accelscope/task.h"

namespace accelscope {

enum class WorkerLevel {
  host = 0,  ///< A child process for each device.
  chip = 1,  ///< One device, owned by a thread of this process.
};

struct WorkerOptions {
  /// Selectors. A device's place in this list is its `worker_id`.
  std::vector<std::string> devices;
  WorkerLevel level = WorkerLevel::host;
  /// What each child runs; by default accelscope-worker. A wrapper such as numactl must exec it.
  std::vector<std::string> child_command;
  std::chrono::milliseconds start_timeout{120'000};
  /// How long `close` lets the requests already sent run, before it kills the children.
  std::chrono::milliseconds close_timeout{30'000};
  /// Starts each worker's ledger of memory before it opens its device.
  bool memory_ledger = false;
};

/// The numbers of these two are stable.
enum class Capability {
  device_memory_info = 0,
  committed_device_memory = 1,  ///< Also `allocator_stats` and `trim`.
  malloc = 2,                   ///< Also `free`, copies and DLPack.
  submit = 3,
};
enum class Support { unsupported = 0, simulated = 1, hardware = 2 };

/// A handle to memory in one worker. It is a plain value: only `free` and `close` release it.
struct Buffer {
  std::uint64_t owner = 0;
  std::uint64_t id = 0;
  std::uint64_t size = 0;
  int worker_id = 0;
  bool simulated = false;

  friend bool operator==(const Buffer&, const Buffer&) = default;
};

/// A number of bytes that says whether it is simulated.
struct ByteCount {
  std::uint64_t bytes = 0;
  bool simulated = false;

  operator std::uint64_t() const noexcept { return bytes; }
};

struct AllocatorStats {
  std::uint64_t committed_bytes = 0;  ///< Held from the device: live, pooled and rounding.
  std::uint64_t live_bytes = 0;       ///< Asked for and not yet freed.
  std::uint64_t peak_committed_bytes = 0;
  std::uint64_t peak_live_bytes = 0;
  std::uint64_t live_buffers = 0;
  bool simulated = false;
};

/// What `malloc` throws when there is no room. Its code is `out_of_memory`.
class OutOfMemoryError : public Error {
 public:
  OutOfMemoryError(const std::string& message, std::uint64_t requested,
                   std::optional<std::uint64_t> free)
      : Error(ErrorCode::out_of_memory, message), requested_bytes(requested), free_bytes(free) {}

  std::uint64_t requested_bytes;
  std::optional<std::uint64_t> free_bytes;  ///< Device-wide, where the runtime tells it.
};

/// Returns the future's bytes. What it throws reaches the future as `task_failed`.
using TaskFunction = std::function<std::string(const accelscope_task&)>;

struct TaskInput {
  std::vector<Buffer> buffers;
  std::string arguments;  ///< Any bytes, up to 256 MiB. So is a result.
};

/// Owns devices and answers for them. Requests to one `worker_id` take effect in the order sent,
/// and never wait for another's. Thread-safe. A call throws `not_started`, `closed`, `bad_worker`,
/// `foreign_buffer`, `freed_buffer`, `unsupported`, `out_of_memory` or `worker_died` as it applies.
class Worker {
 public:
  explicit Worker(WorkerOptions options, const char* program_dir = ACCELSCOPE_PROGRAM_DIR);
  Worker(Worker&&) noexcept;
  Worker& operator=(Worker&&) noexcept;
  /// Closes.
  ~Worker();

  /// Opens all devices at the same time. If one fails, none stays open.
  void start();
  /// Lets the requests already sent finish, and frees every buffer. Closing again does nothing.
  void close();
  /// Closes one worker, dead or alive, and starts another on its device. Its buffers are lost.
  void restart(int worker_id = 0);
  /// False once a child has ended. It asks the child nothing.
  [[nodiscard]] bool alive(int worker_id = 0) const;

  [[nodiscard]] int size() const;
  [[nodiscard]] std::string device_id(int worker_id = 0) const;
  [[nodiscard]] int pid(int worker_id = 0) const;
  [[nodiscard]] Support supports(Capability capability, int worker_id = 0) const;

  /// Device-wide, as the worker's own runtime tells it. CUDA's total lacks the driver's reserve.
  [[nodiscard]] DeviceMemoryInfo device_memory_info(int worker_id = 0, Timeout timeout = {}) const;
  /// Asks every worker at once. Throws the first one's error.
  [[nodiscard]] std::vector<DeviceMemoryInfo> all_device_memory_info(Timeout timeout = {}) const;
  /// The same, but one that is dead or late gives its reason, and the rest their answers.
  [[nodiscard]] std::vector<Reading<DeviceMemoryInfo>> each_device_memory_info(
      Timeout timeout = {}) const;

  /// What this worker's allocator holds, pooled bytes included.
  [[nodiscard]] ByteCount committed_device_memory(int worker_id = 0, Timeout timeout = {}) const;
  [[nodiscard]] AllocatorStats allocator_stats(int worker_id = 0, Timeout timeout = {}) const;
  /// All that the worker's process holds, also outside its allocator. See
  /// `accelscope::memory_ledger`.
  [[nodiscard]] std::vector<DeviceLedger> memory_ledger(int worker_id = 0,
                                                        Timeout timeout = {}) const;
  /// Gives pooled bytes back to the device, and returns how many.
  ByteCount trim(int worker_id = 0, Timeout timeout = {});

  /// The contents are undefined.
  [[nodiscard]] Buffer malloc(std::uint64_t size, int worker_id = 0);
  void free(const Buffer& buffer);
  void copy_to_device(const Buffer& to, std::span<const std::byte> from, std::uint64_t offset = 0);
  void copy_from_device(std::span<std::byte> to, const Buffer& from, std::uint64_t offset = 0);
  /// Between two workers, the bytes pass through this process.
  void copy(const Buffer& to, const Buffer& from, std::uint64_t size, std::uint64_t to_offset = 0,
            std::uint64_t from_offset = 0);

  /// The same without waiting. They keep no pointer to the caller's memory, so
  /// `copy_to_device_async` copies it before it returns.
  [[nodiscard]] Future<DeviceMemoryInfo> device_memory_info_async(int worker_id = 0) const;
  [[nodiscard]] Future<AllocatorStats> allocator_stats_async(int worker_id = 0) const;
  [[nodiscard]] Future<Buffer> malloc_async(std::uint64_t size, int worker_id = 0);
  Future<void> free_async(const Buffer& buffer);
  Future<void> copy_to_device_async(const Buffer& to, std::span<const std::byte> from,
                                    std::uint64_t offset = 0);
  [[nodiscard]] Future<std::string> copy_from_device_async(const Buffer& from, std::uint64_t size,
                                                           std::uint64_t offset = 0);
  /// Within one worker.
  Future<void> copy_async(const Buffer& to, const Buffer& from, std::uint64_t size,
                          std::uint64_t to_offset = 0, std::uint64_t from_offset = 0);

  /// These return at once and hold no second copy. Leave the memory alone until the future is
  /// ready.
  [[nodiscard]] Future<void> copy_to_device_borrowing(const Buffer& to,
                                                      std::span<const std::byte> from,
                                                      std::uint64_t offset = 0);
  [[nodiscard]] Future<void> copy_from_device_borrowing(std::span<std::byte> to, const Buffer& from,
                                                        std::uint64_t offset = 0);

  /// Runs an `accelscope_task_function` of a shared library in the worker, and then waits there
  /// for the device work that it launched.
  Future<std::string> submit(const std::filesystem::path& library, std::string_view function,
                             TaskInput input = {}, int worker_id = 0);
  /// For a chip worker only.
  Future<std::string> submit(TaskFunction function, TaskInput input = {}, int worker_id = 0);

 private:
  class Core;
  [[nodiscard]] Core& core() const;

  std::unique_ptr<Core> core_;
};

}  // namespace accelscope
