#include "worker/calls.hpp"

#include <algorithm>
#include <utility>

namespace accelscope::worker {

bool Calls::cancel(Call& call) {
  Request dropped;  // Users' functions are destroyed outside the lock.
  const std::lock_guard lock(mutex);
  if (call.started || call.done) return call.cancelled;
  dropped = std::exchange(call.request, {});
  call.cancelled = true;
  finish(call, failure(ErrorCode::closed, "the request was cancelled"));
  return true;
}

bool Calls::is_running(const Call& call) {
  const std::lock_guard lock(mutex);
  return call.started && !call.done;
}

void Calls::when_done(Call& call, std::function<void()> notify) {
  const std::lock_guard lock(mutex);
  if (call.done) return notify();
  call.when_done = std::move(notify);
}

void Calls::finish(Call& call, Message reply) {
  call.reply = std::move(reply);
  call.done = true;
  if (call.when_done) call.when_done();
  const auto place =
      std::ranges::find_if(waiting, [&](const auto& one) { return one.get() == &call; });
  if (place != waiting.end()) waiting.erase(place);
  answered.notify_all();
}

Message closed_reply() { return failure(ErrorCode::closed, "it was closed before it answered"); }

}  // namespace accelscope::worker
