#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "recording/output.hpp"
#include "recording/periodic.hpp"
#include "recording/producers/host/host_events.hpp"
#include "recording/producers/kernel/drain.hpp"
#include "recording/producers/kernel/target.hpp"

namespace accelscope::recording {

/// What only our own tests and benchmarks choose.
struct Overrides {
  /// Wraps or replaces the sink of each drain thread.
  std::function<std::unique_ptr<PacketSink>(std::unique_ptr<PacketSink>)> sink;
  std::function<void(PoolShape&)> shape;
};

/// A session: a target, the drain and the output, from opening to closing.
class SessionCore {
 public:
  explicit SessionCore(const SessionOptions& options, const Overrides& overrides = {});
  SessionCore(const SessionCore&) = delete;
  SessionCore& operator=(const SessionCore&) = delete;
  ~SessionCore();

  [[nodiscard]] Timeline timeline();
  [[nodiscard]] Timeline launch(std::string_view name);
  void record_on_host(EventKind kind, std::string_view name);
  void set_paused(bool paused);
  void flush();
  void save(const std::filesystem::path& path);
  SessionStats close();
  [[nodiscard]] SessionStats stats() const;
  [[nodiscard]] const Output& output() const { return *output_; }

 private:
  void sync_clock();
  void stop_producers();
  void require_open() const;

  int process_;
  std::unique_ptr<Target> target_;
  std::unique_ptr<Output> output_;
  std::unique_ptr<HostEvents> host_events_;
  std::unique_ptr<Drain> drain_;
  std::unique_ptr<Periodic> sweeps_;  // Not a drain thread: it calls the driver.
  std::uint32_t source_ = 0;
  Timeline handle_;
  std::mutex control_mutex_;  // Held while waiting for the device, so drain threads never take it.
  std::atomic<bool> recording_ = true;
  bool closed_ = false;
  std::atomic<std::uint64_t> unreported_drops_ = 0;
};

}  // namespace accelscope::recording
