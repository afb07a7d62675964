#include "recording/producers/host/host_events.hpp"

#include <unistd.h>

namespace accelscope::recording {
namespace {
constexpr std::size_t kMostPending = 512;
constexpr auto kFlushPeriod = std::chrono::milliseconds(250);
}  // namespace

std::int64_t host_time_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void HostEvents::record(EventKind kind, std::string_view name, std::uint64_t value) {
  // An end is kept while paused, since its begin may have been recorded.
  if (!output_.keeps_events() || (paused_ && kind != EventKind::end)) return;
  const Event event{host_time_ns(), value, output_.intern(name), kind};
  thread_local const std::uint64_t thread = gettid();
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  if (!flusher_) {
    flusher_.emplace(kFlushPeriod, [this] {
      flush();
      return true;
    });
  }
  pending_[thread].push_back(event);
  if (++pending_count_ >= kMostPending) append_pending();
}

void HostEvents::append_pending() {
  if (!channel_ && !pending_.empty()) {
    source_ = output_.add_source({trace::SourceKind::host, "Host threads", "CLOCK_MONOTONIC"});
    channel_.emplace(output_);
  }
  for (const auto& [thread, events] : pending_) {
    channel_->append({.track = {.block = thread, .source = source_}, .events = events});
  }
  pending_.clear();
  pending_count_ = 0;
}

void HostEvents::flush() {
  const std::lock_guard lock(mutex_);
  append_pending();
  if (channel_) channel_->flush();
}

void HostEvents::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  flusher_.reset();
  flush();
}

}  // namespace accelscope::recording
