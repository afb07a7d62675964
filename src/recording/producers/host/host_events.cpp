#include "recording/producers/host/host_events.hpp"

#include <unistd.h>

#include "recording/producers/host/task.hpp"

namespace accelscope::recording {
namespace {
constexpr std::size_t kMostPending = 512;
constexpr auto kFlushPeriod = std::chrono::milliseconds(250);

std::uint64_t this_thread_id() {
  thread_local std::pair<ForkMark, pid_t> known{{}, gettid()};
  if (known.first.was_forked()) known = {{}, gettid()};
  return known.second;
}

}  // namespace

std::int64_t host_time_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void HostEvents::record(EventKind kind, std::string_view name, std::uint64_t value) {
  if (!output_.keeps_events()) return;
  const std::int64_t now = host_time_ns();
  const std::uint64_t thread = this_thread_id();
  const std::lock_guard lock(mutex_);
  const std::optional<std::uint16_t> lane = lane_for(thread, kind, name);
  if (!lane) return;
  if (closed_) {
    ++late_;
    return;
  }
  if (!flusher_) {
    flusher_.emplace(kFlushPeriod, [this] {
      flush();
      return true;
    });
  }
  pending_[{thread, *lane}].push_back(
      {now, value, static_cast<std::uint32_t>(pending_names_.size()), kind});
  pending_names_.emplace_back(name);
  ++recorded_;
  if (pending_names_.size() >= kMostPending) append_pending();
}

// A scope is recorded whole or not at all, whenever the pauses fall.
std::optional<std::uint16_t> HostEvents::lane_for(std::uint64_t thread, EventKind kind,
                                                  std::string_view name) {
  const bool is_on = !paused_;
  const auto entry = open_.try_emplace(thread).first;
  OpenScopes& scopes = entry->second;
  const std::uint64_t task = InTask::current();
  const std::optional<std::uint16_t> lane = kind == EventKind::begin
                                                ? scopes.begin(task, name, is_on)
                                            : kind == EventKind::end ? scopes.end(task, name)
                                                                     : scopes.lane_of(task);
  if (scopes.empty()) open_.erase(entry);
  return is_on || kind == EventKind::end ? lane : std::nullopt;
}

SessionStats HostEvents::counts() const {
  const std::lock_guard lock(mutex_);
  return {.events = recorded_, .dropped = late_};
}

std::uint64_t HostEvents::lost() const {
  const std::lock_guard lock(mutex_);
  return source_ ? output_.events_lost(*source_) : 0;
}

void HostEvents::append_pending() {
  if (pending_.empty()) return;
  if (!source_) {
    source_ = output_.add_source({trace::SourceKind::host, "Host threads", "CLOCK_MONOTONIC"});
    channel_.emplace(output_);
  }
  for (const auto& [place, events] : pending_) {
    const Track track{.block = place.first, .source = *source_, .warp = place.second};
    channel_->append({.track = track, .events = events}, pending_names_);
  }
  pending_.clear();
  pending_names_.clear();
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
  const std::lock_guard lock(mutex_);
  channel_.reset();
  pending_names_.shrink_to_fit();
}

}  // namespace accelscope::recording
