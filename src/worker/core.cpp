#include "worker/core.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/fail.hpp"
#include "worker/child.hpp"
#include "worker/keep.hpp"

namespace accelscope {

using namespace worker;

namespace {

constexpr std::size_t kMaxWorkers = 4096;

std::uint64_t new_owner() {
  static constinit std::atomic<std::uint32_t> count = 0;
  return static_cast<std::uint64_t>(getpid()) << 32 | ++count;
}

// All are told first, so that they end at the same time.
template <class Members>
void stop_all(const Members& members, std::chrono::milliseconds timeout, Interrupts interrupts) {
  Deadline deadline = deadline_of(timeout);
  std::vector<Ticket> closing;
  closing.reserve(members.size());
  for (const auto& member : members)
    closing.push_back(send(member, {Kind::close}, Sender::goes_on));
  std::exception_ptr interrupt;
  try {
    for (const Ticket& ticket : closing) {
      if (interrupts == Interrupts::ignored || ticket.member->link->runs_on_this_thread()) break;
      static_cast<void>(wait_until(ticket, deadline));
    }
  } catch (...) {
    interrupt = std::current_exception();
    deadline = {};
  }
  for (const auto& member : members) member->link->stop(deadline);
  if (interrupt) std::rethrow_exception(interrupt);
}

}  // namespace

Ticket worker::send(const std::shared_ptr<const Member>& member, Message request, Sender sender,
                    TaskFunction function) {
  check_limits(request);
  return {member, member->link->post({std::move(request), std::move(function)}, sender)};
}

Worker::Core::Core(WorkerOptions given, std::string program_dir)
    : options(std::move(given)), program_dir_(std::move(program_dir)) {
  const std::size_t count = options.devices.size();
  if (count == 0 || count > kMaxWorkers) {
    fail(ErrorCode::bad_input, "a worker needs from 1 to {} devices, not {}", kMaxWorkers, count);
  }
  if (options.level == WorkerLevel::chip && count != 1) {
    fail(ErrorCode::bad_input, "a chip worker owns one device; for {}, use a host worker", count);
  }
  static_cast<void>(deadline_of(std::min(options.start_timeout, options.close_timeout)));
}

Worker::Core::~Core() {
  if (!was_forked()) {
    close(Interrupts::ignored);
    return;
  }
  // The threads that the links would join do not exist here.
  for (const MemberPtr& member : members_) keep_for_good(member);
}

void Worker::Core::start() {
  if (was_forked() || state_ != State::not_started) return require_running();
  const std::lock_guard lock(lifecycle_);
  if (state_ != State::not_started) return require_running();
  members_ = open(0, options.devices.size());
  state_ = State::running;
}

void Worker::Core::restart(int worker_id) {
  if (member(worker_id)->link->runs_on_this_thread()) {
    fail(ErrorCode::bad_input, "a task cannot restart its own worker, which is running it");
  }
  const std::lock_guard lock(lifecycle_);
  // The old one ends first, since it may hold the device's memory or its only context.
  stop_all(std::vector{member(worker_id)}, options.close_timeout, Interrupts::heeded);
  MemberPtr fresh = open(worker_id, 1).front();
  const std::lock_guard changing(members_mutex_);
  members_[worker_id].swap(fresh);
}

std::vector<Worker::Core::MemberPtr> Worker::Core::open(std::size_t first,
                                                        std::size_t count) const {
  const bool is_chip = options.level == WorkerLevel::chip;
  std::vector<std::string> command = options.child_command;
  if (!is_chip && command.empty()) command = {find_worker_program(program_dir_)};

  const Deadline deadline = deadline_of(options.start_timeout);
  std::vector<std::shared_ptr<Member>> members;
  std::vector<Ticket> opened;
  std::vector<Ticket> ledgers;
  try {
    for (std::size_t id = first; id < first + count; ++id) {
      const std::string& selector = options.devices[id];
      members.push_back(std::make_shared<Member>(Member{
          is_chip ? link_to_thread() : link_to_child(command), int(id), new_owner(), selector}));
      if (options.memory_ledger) {
        ledgers.push_back(send(members.back(), ledger_request(), Sender::waits));
      }
      opened.push_back(send(members.back(), {Kind::open, {id}, selector}, Sender::waits));
    }
    for (const Ticket& ledger : ledgers) require_success(ledger, deadline);
    for (std::size_t id = 0; id < members.size(); ++id) {
      require_success(opened[id], deadline);
      members[id]->device_id = opened[id].call->reply.name;
      members[id]->simulated = opened[id].numbers()[0] != 0;
      members[id]->can_query = opened[id].numbers()[1] != 0;
      members[id]->can_allocate = opened[id].numbers()[2] != 0;
    }
  } catch (const std::system_error& error) {
    stop_all(members, {}, Interrupts::ignored);
    fail(ErrorCode::unavailable, "cannot start a worker's thread: {}", error.what());
  } catch (...) {
    stop_all(members, std::chrono::milliseconds(is_chip ? 1000 : 0), Interrupts::ignored);
    throw;
  }
  return {members.begin(), members.end()};
}

void Worker::Core::close(Interrupts interrupts) {
  if (was_forked() || state_ == State::closed) return;
  const std::lock_guard lock(lifecycle_);
  if (state_.exchange(State::closed) != State::running) return;
  stop_all(members_, options.close_timeout, interrupts);
}

void Worker::Core::require_running() const {
  if (was_forked()) fail(ErrorCode::closed, "a worker cannot be used after a fork; make a new one");
  const State state = state_;
  if (state == State::closed) fail(ErrorCode::closed, "the worker has been closed");
  if (state == State::not_started) {
    fail(ErrorCode::not_started, "the worker has not been started; call start() first");
  }
}

Worker::Core::MemberPtr Worker::Core::member(int worker_id) const {
  require_running();
  if (worker_id < 0 || static_cast<std::size_t>(worker_id) >= members_.size()) {
    fail(ErrorCode::bad_worker, "there is no worker_id {}; they run from 0 to {}", worker_id,
         members_.size() - 1);
  }
  const std::lock_guard lock(members_mutex_);
  return members_[worker_id];
}

std::vector<Worker::Core::MemberPtr> Worker::Core::members() const {
  require_running();
  const std::lock_guard lock(members_mutex_);
  return members_;
}

Worker::Core::MemberPtr Worker::Core::owner_of(const Buffer& buffer) const {
  require_running();
  const auto id = static_cast<std::size_t>(buffer.worker_id);
  const std::lock_guard lock(members_mutex_);
  if (id >= members_.size() || members_[id]->owner != buffer.owner) {
    fail(ErrorCode::foreign_buffer,
         "buffer {} was not made by this Worker, or is from before a restart", buffer.id);
  }
  return members_[id];
}

}  // namespace accelscope
