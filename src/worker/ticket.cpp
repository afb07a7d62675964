#include "worker/ticket.hpp"

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"

namespace accelscope::worker {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<void (*)()> interrupt_check = nullptr;

Link& link_of(const Ticket& ticket) {
  if (ticket.member->mark.was_forked()) {
    fail(ErrorCode::closed, "a worker's futures cannot be used after a fork");
  }
  return *ticket.member->link;
}

}  // namespace

bool wait_until(const Ticket& ticket, Deadline deadline) {
  while (!link_of(ticket).wait(*ticket.call, std::min(deadline, deadline_in(100ms)))) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    if (const auto check = interrupt_check.load()) check();
  }
  return true;
}

std::string Member::label() const { return fmt::format("worker {} ({})", worker_id, device_id); }

Deadline deadline_of(Timeout timeout) {
  if (!timeout || *timeout > std::chrono::years(10)) return Deadline::max();
  if (*timeout < 0ms) fail(ErrorCode::bad_input, "a timeout cannot be negative");
  return deadline_in(*timeout);
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

bool wait(const Ticket& ticket, Timeout timeout) {
  return wait_until(ticket, deadline_of(timeout));
}

bool cancel(const Ticket& ticket) { return link_of(ticket).calls().cancel(*ticket.call); }
bool is_cancelled(const Ticket& ticket) { return wait(ticket, 0ms) && ticket.call->cancelled; }
bool is_running(const Ticket& ticket) { return link_of(ticket).calls().is_running(*ticket.call); }

void when_done(const Ticket& ticket, std::function<void()> notify) {
  link_of(ticket).calls().when_done(*ticket.call, std::move(notify));
}

bool is_simulated(const Ticket& ticket) { return ticket.member->simulated; }

void require_success(const Ticket& ticket, Timeout timeout) {
  require_success(ticket, deadline_of(timeout));
}

void require_success(const Ticket& ticket, Deadline deadline) {
  if (!wait_until(ticket, deadline)) {
    fail(ErrorCode::timed_out, "{}: no answer in time; it may be busy with earlier requests",
         ticket.member->label());
  }
  const Message& reply = ticket.call->reply;
  if (reply.kind != Kind::failure) return;
  const auto [code, requested, knows_free, free, unused] = reply.numbers;
  const std::string text = fmt::format("{}: {}", ticket.member->label(), reply.data);
  if (requested != 0) {
    throw OutOfMemoryError(text, requested, knows_free != 0 ? std::optional(free) : std::nullopt);
  }
  throw Error(static_cast<ErrorCode>(code), text);
}

}  // namespace accelscope::worker
