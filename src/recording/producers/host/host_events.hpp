#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "recording/output.hpp"
#include "recording/periodic.hpp"
#include "recording/producer.hpp"

namespace accelscope::recording {

/// The host's clock, which all times in a trace are mapped to.
[[nodiscard]] std::int64_t host_time_ns();

/// Events of host threads. Thread-safe; it does nothing where nothing is kept.
class HostEvents final : public Producer {
 public:
  explicit HostEvents(Output& output) : output_(output) {}

  void record(EventKind kind, std::string_view name, std::uint64_t value = 0);

  void set_paused(bool paused) override { paused_ = paused; }
  void flush() override;
  /// Flushes, and ignores later events.
  void close() override;
  void catch_up() override { flush(); }

 private:
  void append_pending();

  Output& output_;
  std::mutex mutex_;
  std::optional<Output::Channel> channel_;
  std::uint32_t source_ = 0;
  std::map<std::uint64_t, std::vector<Event>> pending_;  // By thread.
  std::size_t pending_count_ = 0;
  bool closed_ = false;
  std::atomic<bool> paused_ = false;
  std::optional<Periodic> flusher_;
};

}  // namespace accelscope::recording
