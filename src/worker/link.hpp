#pragma once

#include <memory>
#include <string>
#include <vector>

#include "accelscope/worker.hpp"
#include "core/deadline.hpp"
#include "worker/calls.hpp"

namespace accelscope::worker {

/// Whether the sender is about to wait. It then reads the reply itself, which saves waking a
/// thread.
enum class Sender { waits, goes_on };

/// The way to one engine. Thread-safe.
class Link {
 public:
  virtual ~Link() = default;

  /// Never waits for the engine.
  [[nodiscard]] virtual std::shared_ptr<Call> post(Request request, Sender sender) = 0;
  [[nodiscard]] virtual bool wait(const Call& call, Deadline deadline) = 0;
  /// Returns once the call no longer uses the host's memory. Part of it may have been copied.
  virtual void abandon_copy(Call& call) = 0;

  /// After a `close` request: waits for the engine to end, and gives it up at the deadline.
  /// Every call is done afterwards.
  virtual void stop(Deadline deadline) = 0;

  [[nodiscard]] virtual Calls& calls() = 0;
  [[nodiscard]] virtual bool alive() = 0;
  [[nodiscard]] virtual int pid() const = 0;
  /// Whether the caller is one of the engine's tasks, which must not wait for it.
  [[nodiscard]] virtual bool runs_on_this_thread() const { return false; }
};

[[nodiscard]] std::shared_ptr<Link> link_to_thread();
[[nodiscard]] std::shared_ptr<Link> link_to_child(const std::vector<std::string>& command);

}  // namespace accelscope::worker
