#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "accelscope/error.hpp"
#include "accelscope/events.hpp"
#include "accelscope/timeline.hpp"

namespace accelscope {

struct SessionOptions {
  /// A device selector. Empty is the calling thread's CUDA device, or else cuda:0. "host" records
  /// CPU threads, and so does an empty one on a machine with no CUDA device.
  std::string device;
  /// The trace to write. Empty writes none.
  std::filesystem::path path;

  /// Who records: the warps whose bit is set, in every `block_stride`th of `block_count` blocks.
  std::uint32_t warp_mask = 0xFFFF'FFFF;
  std::uint64_t first_block = 0;
  std::uint64_t block_count = std::numeric_limits<std::uint64_t>::max();
  std::uint32_t block_stride = 1;

  /// How long a warp waits for a host that has fallen behind before it drops events and counts
  /// them. Zero never waits; two minutes or more waits for ever.
  std::chrono::milliseconds timeout{10'000};

  /// Puts the pool in host memory, where each event survives a fault. Events then cost far more.
  bool flush_each_event = false;

  /// Has no effect: the pool takes any burst.
  bool bursts = false;

  /// Writes nothing until `save`, and keeps only this much of the latest events, in at most
  /// `keep_bytes` of memory. Zero keeps everything, in the file at `path`.
  std::chrono::milliseconds keep_last{0};
  std::uint64_t keep_bytes = 1ULL << 30;

  /// From 1 to 640. It has no effect.
  std::uint32_t batch_words = 640;
  /// If changed, the pool has this much for each resident warp: a power of two from 4 KiB to 4 MiB.
  std::uint32_t ring_bytes = 16 * 1024;
  /// Threads that decode events. 0 chooses from the number of CPUs.
  std::uint32_t drain_threads = 0;

  /// Sees every run of kernel events, with times on the device's clock. Decoding threads call it,
  /// several at once. It must not wait for the device, or for a thread that does.
  std::function<void(const Run&)> on_run;

  /// Memory for events that the host has yet to fetch. 0 is 512 MiB, or a 32nd of what is free if
  /// that is less.
  std::uint64_t pool_bytes = 0;

  /// Which launches of each kernel record: every `launch_stride`th, and `launch_count` of them.
  /// Each call of `launch` or `timeline` counts as one, and the others get a handle that is off.
  std::uint64_t launch_count = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t launch_stride = 1;
};

struct SessionStats {
  std::uint64_t events = 0;   ///< Of kernels, or of the host if it launched none. A scope is two.
  std::uint64_t dropped = 0;  ///< Exact once the session has closed.
  std::uint64_t stalls = 0;   ///< Times that a warp waited for the host.
  std::uint64_t stall_ns = 0;
  std::uint64_t file_bytes = 0;
};

namespace recording {
class SessionCore;
}

/// Receives the events of kernels while they run. Thread-safe.
class Session {
 public:
  /// Throws before anything is recorded if the device or the path is wrong.
  explicit Session(const SessionOptions& options);
  explicit Session(std::shared_ptr<recording::SessionCore> core) : core_(std::move(core)) {}
  Session(Session&&) noexcept = default;
  Session& operator=(Session&&) noexcept = default;
  /// Closes, and logs what `close` would throw.
  ~Session() = default;

  /// The handle to pass to kernels. The first call takes the pool.
  [[nodiscard]] Timeline timeline() const;

  /// The same, and marks the launch on this thread's track, with an arrow to the kernel. If the
  /// pool is running low, it first waits for room, so that the kernel need not.
  [[nodiscard]] Timeline launch(std::string_view name);

  /// Host events, on the calling thread's track and the kernels' time axis.
  void begin(std::string_view name);
  void end(std::string_view name);
  void instant(std::string_view name);

  /// Both first wait for the kernels launched so far, so that each is recorded whole or not at all.
  void pause();
  void resume();

  /// Waits for the kernels launched so far, and until their events are in the file.
  void flush();

  /// With `keep_last`: writes what is kept to a trace, without waiting for running kernels.
  void save(const std::filesystem::path& path);

  /// Flushes and finishes the file. After a kernel fault or a failed write, it keeps what it can
  /// and then throws. Closing again does nothing.
  SessionStats close();

  [[nodiscard]] SessionStats stats() const;

  /// The text of an `Event::name` that `on_run` was given.
  [[nodiscard]] std::string name(std::uint32_t name) const;

 private:
  [[nodiscard]] recording::SessionCore& core() const;

  std::shared_ptr<recording::SessionCore> core_;
};

/// The session that `accelscope record` asks this process for, on the calling thread's device and
/// closed at exit. Null when the program is not run that way. "host" is for CPU threads.
[[nodiscard]] Session* ambient_session(const std::string& device = {});

/// Its handle, or one that is off.
[[nodiscard]] Timeline ambient_timeline(const std::string& device = {});

/// A scope on a host thread.
class HostScope {
 public:
  HostScope(Session& session, std::string name) : session_(session), name_(std::move(name)) {
    session_.begin(name_);
  }
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;
  ~HostScope() { session_.end(name_); }

 private:
  Session& session_;
  std::string name_;
};

}  // namespace accelscope
