#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <utility>

namespace accelscope {

/// None waits for ever. A request that times out is still carried out, in its turn.
using Timeout = std::optional<std::chrono::milliseconds>;

namespace worker {
class Ticket;
[[nodiscard]] bool wait(const Ticket& ticket, Timeout timeout);
bool cancel(const Ticket& ticket);
[[nodiscard]] bool is_cancelled(const Ticket& ticket);
[[nodiscard]] bool is_running(const Ticket& ticket);
[[nodiscard]] bool is_simulated(const Ticket& ticket);
void require_success(const Ticket& ticket, Timeout timeout);
}  // namespace worker

/// The answer to a request that has been sent. Copies share it, any thread may wait for it, and
/// dropping it cancels nothing. It outlives its Worker.
template <class T>
class Future {
 public:
  Future(std::shared_ptr<const worker::Ticket> ticket, T (*decode)(const worker::Ticket&))
      : ticket_(std::move(ticket)), decode_(decode) {}

  /// Whether the request ended in time, well or not.
  [[nodiscard]] bool wait(Timeout timeout) const { return worker::wait(*ticket_, timeout); }
  [[nodiscard]] bool ready() const { return wait(std::chrono::milliseconds(0)); }

  /// Throws the request's Error, or `timed_out`. It may be called again.
  T get(Timeout timeout = {}) const {
    worker::require_success(*ticket_, timeout);
    return decode_(*ticket_);
  }

  /// Takes the request back unless the worker has started it, and says whether it is cancelled.
  /// `get` then throws `closed`.
  bool cancel() { return worker::cancel(*ticket_); }
  [[nodiscard]] bool cancelled() const { return worker::is_cancelled(*ticket_); }
  [[nodiscard]] bool running() const { return worker::is_running(*ticket_); }

  /// Whether a simulated device answers.
  [[nodiscard]] bool simulated() const { return worker::is_simulated(*ticket_); }

  /// For bindings to other languages.
  [[nodiscard]] const std::shared_ptr<const worker::Ticket>& ticket() const { return ticket_; }

 private:
  std::shared_ptr<const worker::Ticket> ticket_;
  T (*decode_)(const worker::Ticket&);
};

}  // namespace accelscope
