#include "recording/recording.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/log.hpp"

namespace accelscope::recording {

Recording::Recording(const SessionOptions& options)
    : output_(std::make_unique<Output>(options)), host_(&add<HostEvents>()) {}

Recording::~Recording() {
  if (was_forked()) {
    // A forked child has none of the threads, and must leave its parent's file alone.
    for (auto& producer : producers_) std::ignore = producer.release();
    std::ignore = output_.release();
    return;
  }
  try {
    close();
  } catch (const std::exception& error) {
    log::warn("closing the session: {}", error.what());
  }
}

void Recording::require_open() const {
  require_own();
  if (closed_) fail(ErrorCode::bad_input, "the session is closed");
}

void Recording::require_own() const {
  if (!was_forked()) return;
  fail(ErrorCode::bad_input,
       "the session belongs to the parent of this forked process; open another here, or use "
       "ambient_session() under `accelscope record`");
}

void Recording::set_paused(bool paused) {
  require_own();
  const std::lock_guard lock(control_mutex_);
  require_open();
  for (const auto& producer : producers_) producer->set_paused(paused);
  on_ = !paused;
}

// The host's events come last here and in `close`, since other producers wait for their device.
void Recording::flush() {
  require_own();
  const std::lock_guard lock(control_mutex_);
  require_open();
  std::for_each(producers_.rbegin(), producers_.rend(), std::mem_fn(&Producer::flush));
}

void Recording::save(const std::filesystem::path& path) {
  require_own();
  for (const auto& producer : producers_) producer->catch_up();
  output_->save(path);
}

SessionStats Recording::close() {
  if (was_forked()) return {};
  const std::lock_guard lock(control_mutex_);
  if (closed_.exchange(true)) return stats();
  std::exception_ptr failure;
  std::for_each(producers_.rbegin(), producers_.rend(), [&](const auto& producer) {
    try {
      producer->close();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  });
  on_ = false;
  output_->finish();
  if (failure) std::rethrow_exception(failure);
  return stats();
}

SessionStats Recording::stats() const {
  SessionStats total;
  if (was_forked()) return total;
  for (const auto& producer : producers_) total += producer->stats();
  const std::uint64_t host_lost = host_->lost();
  const std::uint64_t lost = output_->events_lost();
  const SessionStats host = host_->counts();
  total.events -= std::min(lost - host_lost, total.events);
  if (!has_kernels_) total.events += host.events - host_lost;
  total.dropped += lost + host.dropped;
  total.file_bytes = output_->file_bytes();
  return total;
}

}  // namespace accelscope::recording
