#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/forks.hpp"
#include "recording/output.hpp"
#include "recording/producer.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope::recording {

/// One output and the producers that write to it, from opening to closing. Thread-safe, but for
/// `add`.
class Recording {
 public:
  /// Opens the output, so check whatever else can fail first: the user's older trace goes here.
  explicit Recording(const SessionOptions& options);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  /// Closes, and logs what `close` would throw.
  ~Recording();

  /// Makes a producer from the output and the arguments. Add all before sharing the recording.
  template <class Kind, class... Args>
  Kind& add(Args&&... args) {
    producers_.push_back(std::make_unique<Kind>(*output_, std::forward<Args>(args)...));
    return static_cast<Kind&>(*producers_.back());
  }

  [[nodiscard]] Output& output() const { return *output_; }
  [[nodiscard]] HostEvents& host() const { return *host_; }

  /// Neither paused nor closed.
  [[nodiscard]] bool is_on() const { return on_; }
  /// Throws if it is closed, or belongs to the parent of this process.
  void require_open() const;
  void require_own() const;
  [[nodiscard]] bool was_forked() const { return mark_.was_forked(); }
  /// From now on `stats` counts kernels' events, and no longer the host's.
  void expect_kernels() { has_kernels_ = true; }

  void set_paused(bool paused);
  void flush();
  void save(const std::filesystem::path& path);
  SessionStats close();
  [[nodiscard]] SessionStats stats() const;

 private:
  ForkMark mark_;
  std::unique_ptr<Output> output_;
  std::vector<std::unique_ptr<Producer>> producers_;
  HostEvents* host_;
  std::mutex control_mutex_;  // Held while waiting for a device.
  std::atomic<bool> on_ = true;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> has_kernels_ = false;
};

}  // namespace accelscope::recording
