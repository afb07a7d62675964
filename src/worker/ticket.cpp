#include "worker/ticket.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"

namespace accelscope::worker {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<void (*)()> interrupt_check = nullptr;
constinit std::atomic<unsigned> forks_so_far = 0;

}  // namespace

bool wait_until(const Ticket& ticket, Deadline deadline) {
  if (ticket.member->was_forked()) {
    fail(ErrorCode::closed, "a worker's futures cannot be used after a fork");
  }
  while (!ticket.member->link->wait(*ticket.calls.back(), std::min(deadline, deadline_in(100ms)))) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    if (const auto check = interrupt_check.load()) check();
  }
  return true;
}

unsigned Member::fork_count() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });
  return forks_so_far;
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

bool is_simulated(const Ticket& ticket) { return ticket.member->simulated; }

void require_success(const Ticket& ticket, Timeout timeout) {
  require_success(ticket, deadline_of(timeout));
}

void require_success(const Ticket& ticket, Deadline deadline) {
  if (!wait_until(ticket, deadline)) {
    fail(ErrorCode::timed_out, "{}: no answer in time; it may be busy with earlier requests",
         ticket.member->label());
  }
  for (const auto& call : ticket.calls) {
    if (call->reply.kind != Kind::failure) continue;
    fail(static_cast<ErrorCode>(call->reply.numbers[0]), "{}: {}", ticket.member->label(),
         call->reply.data);
  }
}

}  // namespace accelscope::worker
