#pragma once

#include <memory>
#include <string>

#include "core/forks.hpp"
#include "worker/link.hpp"

namespace accelscope::worker {

/// One `worker_id`. It does not change once the worker has started.
struct Member {
  std::shared_ptr<Link> link;
  int worker_id = 0;
  std::uint64_t owner = 0;  ///< Marks its buffers, and is unique across Workers and processes.
  std::string device_id;
  bool simulated = false;
  bool can_query = false;
  bool can_allocate = false;
  ForkMark mark;  ///< A forked copy shares the parent's sockets.

  /// "worker 1 (nvidia:3)".
  [[nodiscard]] std::string label() const;
};

/// What a Future waits on: one call.
class Ticket {
 public:
  std::shared_ptr<const Member> member;
  std::shared_ptr<Call> call;
  std::shared_ptr<char[]> bytes;  ///< Where a read goes that has no memory of the caller's.
  std::size_t byte_count = 0;

  [[nodiscard]] const auto& numbers() const { return call->reply.numbers; }
};

/// Refuses a negative time. A very long one is for ever.
[[nodiscard]] Deadline deadline_of(Timeout timeout);

/// False at the deadline.
[[nodiscard]] bool wait_until(const Ticket& ticket, Deadline deadline);

/// Throws the reply's error, or `timed_out`.
void require_success(const Ticket& ticket, Deadline deadline);

/// `notify` runs once, on any thread and under the link's lock, so it only signals.
void when_done(const Ticket& ticket, std::function<void()> notify);

/// Called ten times a second by every thread that waits. What it throws ends the wait.
void set_interrupt_check(void (*check)());
enum class Interrupts { ignored, heeded };

}  // namespace accelscope::worker
