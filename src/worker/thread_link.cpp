// A chip worker: an engine on a thread of this process.
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "core/fail.hpp"
#include "worker/engine.hpp"
#include "worker/link.hpp"

namespace accelscope::worker {
namespace {

struct Job {
  Message request;
  TaskFunction function;
};

// The thread shares it, so one that is stuck in a task can be left behind.
struct Queue {
  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable answered;
  std::deque<Job> jobs;
  std::deque<std::shared_ptr<Call>> calls;  // The jobs', after that of the one that runs.
  bool closed = false;
  bool ended = false;
};

Message closed_reply() { return failure(ErrorCode::closed, "it was closed before it answered"); }

void answer(Queue& queue, Engine& engine) {
  std::unique_lock lock(queue.mutex);
  for (bool last = false; !last;) {
    queue.posted.wait(lock, [&] { return queue.closed || !queue.jobs.empty(); });
    if (queue.closed) return;
    Job job = std::move(queue.jobs.front());
    queue.jobs.pop_front();
    last = job.request.kind == Kind::close;
    lock.unlock();
    Message reply = engine.handle(job.request, job.function);
    job = {};
    lock.lock();
    if (queue.closed) return;
    *queue.calls.front() = {true, std::move(reply)};
    queue.calls.pop_front();
    queue.answered.notify_all();
  }
}

class ThreadLink final : public Link {
 public:
  ~ThreadLink() override { stop({}); }

  std::shared_ptr<Call> post(Message request, TaskFunction function, Sender /*sender*/) override {
    auto call = std::make_shared<Call>();
    {
      const std::lock_guard lock(queue_->mutex);
      if (queue_->closed) return std::make_shared<Call>(Call{true, closed_reply()});
      queue_->jobs.push_back({std::move(request), std::move(function)});
      queue_->calls.push_back(call);
    }
    queue_->posted.notify_one();
    return call;
  }

  bool wait(const Call& call, Deadline deadline) override {
    std::unique_lock lock(queue_->mutex);
    if (!call.done && runs_on_this_thread() && deadline > std::chrono::steady_clock::now()) {
      fail(ErrorCode::bad_input, "a task cannot wait for its own worker, which is running it");
    }
    return queue_->answered.wait_until(lock, deadline, [&] { return call.done; });
  }

  void stop(Deadline deadline) override {
    if (!thread_.joinable()) return;
    std::deque<Job> dropped;  // Users' functions are destroyed outside the lock.
    std::unique_lock lock(queue_->mutex);
    const bool ended = !runs_on_this_thread() &&
                       queue_->answered.wait_until(lock, deadline, [&] { return queue_->ended; });
    queue_->closed = true;
    dropped.swap(queue_->jobs);
    for (const auto& call : queue_->calls) *call = {true, closed_reply()};
    queue_->calls.clear();
    lock.unlock();
    queue_->posted.notify_one();
    queue_->answered.notify_all();
    ended ? thread_.join() : thread_.detach();
  }

  [[nodiscard]] int pid() const override { return getpid(); }
  [[nodiscard]] bool runs_on_this_thread() const override {
    return std::this_thread::get_id() == thread_id_;
  }

 private:
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::thread thread_{[queue = queue_] {
    {
      Engine engine;
      answer(*queue, engine);
    }
    const std::lock_guard lock(queue->mutex);
    queue->ended = true;
    queue->answered.notify_all();
  }};
  const std::thread::id thread_id_ = thread_.get_id();
};

}  // namespace

std::shared_ptr<Link> link_to_thread() { return std::make_shared<ThreadLink>(); }

}  // namespace accelscope::worker
