#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "recording/output.hpp"
#include "recording/periodic.hpp"
#include "recording/producer.hpp"
#include "recording/producers/host/open_scopes.hpp"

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
  /// Flushes, and counts later events as dropped.
  void close() override;
  void catch_up() override { flush(); }

  /// Those given to the output as `events`, and those that came after `close` as `dropped`.
  [[nodiscard]] SessionStats counts() const;
  /// How many of those `events` a failed write kept out of the file.
  [[nodiscard]] std::uint64_t lost() const;

 private:
  [[nodiscard]] std::optional<std::uint16_t> lane_for(std::uint64_t thread, EventKind kind,
                                                      std::string_view name);
  void append_pending();

  Output& output_;
  mutable std::mutex mutex_;
  std::optional<Output::Channel> channel_;
  std::optional<std::uint32_t> source_;
  std::unordered_map<std::uint64_t, OpenScopes> open_;                             // By thread.
  std::map<std::pair<std::uint64_t, std::uint16_t>, std::vector<Event>> pending_;  // And by lane.
  std::vector<std::string> pending_names_;
  std::uint64_t recorded_ = 0;
  std::uint64_t late_ = 0;
  bool closed_ = false;
  std::atomic<bool> paused_ = false;
  std::optional<Periodic> flusher_;
};

}  // namespace accelscope::recording
