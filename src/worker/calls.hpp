#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "accelscope/worker.hpp"
#include "worker/message.hpp"

namespace accelscope::worker {

struct Request {
  Message message;
  TaskFunction function;  ///< Only a link to a thread takes one.
  /// The host's side of a copy. Nothing touches it once the call is done.
  std::span<char> host;
  std::shared_ptr<char[]> host_owner;  ///< Null where the caller lends its own memory.
};

/// A request and its answer. Its queue's lock guards it until it is done.
struct Call {
  Request request;  ///< Whoever starts the call takes it.
  bool started = false;
  bool done = false;
  bool cancelled = false;
  Message reply;
  std::function<void()> when_done;
};

/// The calls that one engine has yet to answer. Only the first can have started, so the rest can
/// still be cancelled.
struct Calls {
  /// These three take the lock.
  bool cancel(Call& call);
  [[nodiscard]] bool is_running(const Call& call);
  /// `notify` runs under the lock, on any thread, so it only signals.
  void when_done(Call& call, std::function<void()> notify);

  /// With the lock held.
  void finish(Call& call, Message reply);

  std::mutex mutex;
  std::condition_variable answered;
  std::deque<std::shared_ptr<Call>> waiting;
};

[[nodiscard]] Message closed_reply();

}  // namespace accelscope::worker
