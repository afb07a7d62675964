#pragma once

#include <atomic>
#include <mutex>

#include "accelscope/worker.hpp"
#include "worker/ticket.hpp"

namespace accelscope {

/// A Worker's life, and the routing of its requests.
class Worker::Core {
 public:
  using MemberPtr = std::shared_ptr<const worker::Member>;

  Core(WorkerOptions given, std::string program_dir);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  void start();
  void restart(int worker_id);
  void close(worker::Interrupts interrupts);

  /// These throw unless the worker is running and has that member.
  [[nodiscard]] MemberPtr member(int worker_id) const;
  [[nodiscard]] std::vector<MemberPtr> members() const;
  [[nodiscard]] MemberPtr owner_of(const Buffer& buffer) const;

  [[nodiscard]] worker::Message ledger_request() const {
    return {.kind = worker::Kind::ledger, .name = program_dir_};
  }

  const WorkerOptions options;

 private:
  enum class State { not_started, running, closed };

  /// Starts those members. If one fails, none stays open.
  [[nodiscard]] std::vector<MemberPtr> open(std::size_t first, std::size_t count) const;
  void require_running() const;
  [[nodiscard]] bool was_forked() const { return mark_.was_forked(); }

  std::string program_dir_;
  ForkMark mark_;
  std::mutex lifecycle_;
  std::atomic<State> state_ = State::not_started;
  mutable std::mutex members_mutex_;  // For those who do not hold `lifecycle_`, and to change one.
  std::vector<MemberPtr> members_;
};

namespace worker {

[[nodiscard]] Ticket send(const std::shared_ptr<const Member>& member, Message request,
                          Sender sender, TaskFunction function = {});

}  // namespace worker
}  // namespace accelscope
