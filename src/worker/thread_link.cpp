// A chip worker: an engine on a thread of this process.
#include <unistd.h>

#include <thread>
#include <utility>

#include "core/fail.hpp"
#include "worker/engine.hpp"
#include "worker/link.hpp"

namespace accelscope::worker {
namespace {

// The thread shares it, so one that is stuck in a task can be left behind.
struct Queue : Calls {
  std::condition_variable posted;
  bool copying = false;
  bool closed = false;
  bool ended = false;
};

void answer(Queue& queue, Engine& engine) {
  std::unique_lock lock(queue.mutex);
  for (bool last = false; !last;) {
    queue.posted.wait(lock, [&] { return queue.closed || !queue.waiting.empty(); });
    if (queue.closed) return;
    const std::shared_ptr<Call> call = queue.waiting.front();
    call->started = true;
    Request request = std::exchange(call->request, {});
    last = request.message.kind == Kind::close;
    queue.copying = !request.host.empty();
    lock.unlock();
    Message reply = engine.handle(request.message, request.function, request.host);
    request = {};
    lock.lock();
    queue.copying = false;
    if (!call->done) queue.finish(*call, std::move(reply));
  }
}

class ThreadLink final : public Link {
 public:
  ~ThreadLink() override { stop({}); }

  std::shared_ptr<Call> post(Request request, Sender /*sender*/) override {
    auto call = std::make_shared<Call>();
    {
      const std::lock_guard lock(queue_->mutex);
      if (queue_->closed) {
        queue_->finish(*call, closed_reply());
        return call;
      }
      call->request = std::move(request);
      queue_->waiting.push_back(call);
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

  void abandon_copy(Call& call) override {
    if (!queue_->cancel(call)) static_cast<void>(wait(call, Deadline::max()));
  }

  void stop(Deadline deadline) override {
    if (!thread_.joinable()) return;
    std::vector<Request> dropped;  // Users' functions are destroyed outside the lock.
    std::unique_lock lock(queue_->mutex);
    const bool ended = !runs_on_this_thread() &&
                       queue_->answered.wait_until(lock, deadline, [&] { return queue_->ended; });
    queue_->closed = true;
    queue_->answered.wait(lock, [&] { return !queue_->copying; });  // It uses the caller's memory.
    while (!queue_->waiting.empty()) {
      dropped.push_back(std::exchange(queue_->waiting.front()->request, {}));
      queue_->finish(*queue_->waiting.front(), closed_reply());
    }
    lock.unlock();
    queue_->posted.notify_one();
    ended ? thread_.join() : thread_.detach();
  }

  [[nodiscard]] Calls& calls() override { return *queue_; }
  [[nodiscard]] bool alive() override { return true; }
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
