#pragma once

#include <memory>
#include <string>
#include <vector>

#include "accelscope/worker.hpp"
#include "core/deadline.hpp"
#include "worker/message.hpp"

namespace accelscope::worker {

/// A request in flight. Its link's lock guards it until it is done.
struct Call {
  bool done = false;
  Message reply;
};

/// Whether the sender is about to wait. It then reads the reply itself, which saves waking a
/// thread.
enum class Sender { waits, goes_on };

/// The way to one engine. Thread-safe.
class Link {
 public:
  virtual ~Link() = default;

  /// Never waits for the engine. Only a link to a thread takes `function`.
  [[nodiscard]] virtual std::shared_ptr<Call> post(Message request, TaskFunction function,
                                                   Sender sender) = 0;
  [[nodiscard]] virtual bool wait(const Call& call, Deadline deadline) = 0;

  /// After a `close` request: waits for the engine to end, and gives it up at the deadline.
  /// Every call is done afterwards.
  virtual void stop(Deadline deadline) = 0;

  [[nodiscard]] virtual int pid() const = 0;
  /// Whether the caller is one of the engine's tasks, which must not wait for it.
  [[nodiscard]] virtual bool runs_on_this_thread() const { return false; }
};

[[nodiscard]] std::shared_ptr<Link> link_to_thread();
[[nodiscard]] std::shared_ptr<Link> link_to_child(const std::vector<std::string>& command);

}  // namespace accelscope::worker
