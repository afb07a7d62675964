// A host worker's way to one child. A caller that waits sends and reads for itself, so a query to
// an idle child is one round trip. One thread reads what nobody is waiting on, and another moves
// what is large.
#include <sys/socket.h>
#include <unistd.h>

#include <future>
#include <thread>
#include <utility>

#include "core/cleanup.hpp"
#include "core/fail.hpp"
#include "worker/child.hpp"
#include "worker/link.hpp"
#include "worker/socket.hpp"
#include "worker/staging.hpp"

namespace accelscope::worker {
namespace {

using namespace std::chrono_literals;
using Lock = std::unique_lock<std::mutex>;

Direction direction_of(const Message& message) {
  return message.kind == Kind::write ? Direction::to_device : Direction::from_device;
}

class ChildLink final : public Link {
 public:
  ChildLink(const std::vector<std::string>& command, int own_end, int child_end, int staging)
      : socket_(own_end, true), staging_(staging) {
    // The reader starts the child, because the caller's thread may end long before it should.
    std::packaged_task<void()> start([&] { child_.emplace(command, child_end, staging); });
    std::future<void> started = start.get_future();
    reader_ = std::thread([this, start = std::move(start)]() mutable {
      start();
      read_unattended();
    });
    try {
      started.get();
      mover_ = std::thread([this] { move_bulk(); });
    } catch (...) {
      stop({});
      throw;
    }
  }

  ~ChildLink() override { stop({}); }

  std::shared_ptr<Call> post(Request request, Sender sender) override {
    auto call = std::make_shared<Call>();
    const Lock lock(calls_.mutex);
    if (end_) {
      calls_.finish(*call, *end_);
      return call;
    }
    closing_ = closing_ || request.message.kind == Kind::close;
    call->request = std::move(request);
    calls_.waiting.push_back(call);
    if (calls_.waiting.size() == 1) start_first();
    if (sender == Sender::goes_on) unattended_.notify_one();
    return call;
  }

  bool wait(const Call& call, Deadline deadline) override {
    Lock lock(calls_.mutex);
    while (!call.done) {
      if (reading_) {
        calls_.answered.wait_until(lock, deadline);
      } else {
        read_one(lock, deadline);
      }
      if (call.done || std::chrono::steady_clock::now() >= deadline) break;
    }
    if (!calls_.waiting.empty()) unattended_.notify_one();
    return call.done;
  }

  void abandon_copy(Call& call) override {
    if (calls_.cancel(call)) return;
    Lock lock(calls_.mutex);
    if (call.done) return;
    inline_read_ = {};
    abort_streaming();
    calls_.answered.wait(lock, [&] { return call.done || !moving_; });
  }

  void stop(Deadline deadline) override {
    if (!reader_.joinable()) return;
    Lock lock(calls_.mutex);
    unattended_.notify_one();
    calls_.answered.wait_until(lock, deadline, [&] { return calls_.waiting.empty(); });
    stopping_ = true;
    calls_.answered.wait(lock, [&] { return !reading_; });
    reading_ = true;
    lock.unlock();
    if (child_ && !child_->wait(deadline)) child_->kill();
    lock.lock();
    end(lock, closed_reply());
    reading_ = false;
    lock.unlock();
    reader_.join();
    if (mover_.joinable()) mover_.join();
  }

  [[nodiscard]] Calls& calls() override { return calls_; }

  [[nodiscard]] bool alive() override {
    const Lock lock(calls_.mutex);
    return !end_ && (reading_ || !child_->wait({}));
  }

  [[nodiscard]] int pid() const override { return child_->pid(); }

 private:
  // The child is idle, so the socket has room for a small message.
  void start_first() {
    Call& call = *calls_.waiting.front();
    call.started = true;
    sent_ = std::exchange(call.request, {});
    streaming_ = sent_.host.size() > kLargestInlineCopy;
    if (streaming_) {
      staging_.begin(direction_of(sent_.message), sent_.host.size());
    } else if (sent_.message.kind == Kind::write) {
      sent_.message.data.assign(sent_.host.begin(), sent_.host.end());
    }
    inline_read_ = !streaming_ && sent_.message.kind == Kind::read ? sent_.host : std::span<char>();
    moving_ = streaming_ || sent_.message.data.size() > kLargestInlineCopy ||
              sent_.message.buffers.size() * sizeof(std::uint64_t) > kMaxNameBytes;
    if (moving_) return has_bulk_.notify_one();
    socket_.send(encode(sent_.message));
  }

  void abort_streaming() {
    if (streaming_) staging_.abort();
  }

  // Whoever holds `reading_` also has the use of `child_`.
  void read_one(Lock& lock, Deadline deadline) {
    if (stopping_) {
      calls_.answered.wait_until(lock, std::min(deadline, deadline_in(50ms)));
      return;
    }
    reading_ = true;
    lock.unlock();
    std::optional<Message> reply;
    std::string fault;
    bool died = false;
    try {
      reply = socket_.receive(deadline);
      // A process that a task forked may hold the socket open after the child is gone.
      died = !reply && (socket_.ended() || child_->wait({}));
      if (died && !socket_.ended()) reply = socket_.receive({});
      died = died && !reply;
    } catch (const std::exception& error) {
      fault = fmt::format(": {}", error.what());
      died = true;
    }
    if (died && !child_->wait(deadline_in(fault.empty() ? 5s : 0s))) child_->kill();
    lock.lock();
    if (reply) {
      answer_first(lock, std::move(*reply));
    } else if (died && closing_ && child_->ended_well()) {
      end(lock, closed_reply());
    } else if (died) {
      end(lock, failure(ErrorCode::worker_died,
                        fmt::format("its process {} {}{}", child_->pid(), child_->fate(), fault)));
    }
    reading_ = false;
    calls_.answered.notify_all();
  }

  void answer_first(Lock& lock, Message reply) {
    if (reply.kind == Kind::failure) {
      abort_streaming();
    } else {
      reply.data.copy(inline_read_.data(), inline_read_.size());
    }
    calls_.answered.wait(lock, [&] { return !moving_; });
    calls_.finish(*calls_.waiting.front(), std::move(reply));
    if (!calls_.waiting.empty()) start_first();
  }

  void end(Lock& lock, Message reply) {
    socket_.shut_down();
    abort_streaming();
    if (!end_) end_ = std::move(reply);
    calls_.answered.wait(lock, [&] { return !moving_; });
    while (!calls_.waiting.empty()) {
      calls_.waiting.front()->request = {};
      calls_.finish(*calls_.waiting.front(), *end_);
    }
    unattended_.notify_one();
    has_bulk_.notify_one();
  }

  void read_unattended() {
    Lock lock(calls_.mutex);
    while (true) {
      unattended_.wait(lock, [&] { return end_ || (!calls_.waiting.empty() && !reading_); });
      if (end_) return;
      read_one(lock, Deadline::max());
    }
  }

  void move_bulk() {
    Lock lock(calls_.mutex);
    while (true) {
      has_bulk_.wait(lock, [&] { return end_ || moving_; });
      if (!moving_) return;
      Request request = std::exchange(sent_, {});
      const bool streams = streaming_;
      lock.unlock();
      socket_.send(encode(request.message));
      if (streams) staging_.stream(direction_of(request.message), request.host);
      request = {};
      lock.lock();
      moving_ = false;
      calls_.answered.notify_all();
    }
  }

  Socket socket_;
  Staging staging_;
  std::optional<Child> child_;
  Calls calls_;
  std::condition_variable unattended_;
  std::condition_variable has_bulk_;

  // Of the call that started last.
  Request sent_;
  std::span<char> inline_read_;
  bool streaming_ = false;
  bool moving_ = false;

  bool reading_ = false;
  bool closing_ = false;
  bool stopping_ = false;
  std::optional<Message> end_;  // The answer to everything from now on.
  std::thread reader_;
  std::thread mover_;
};

}  // namespace

std::shared_ptr<Link> link_to_child(const std::vector<std::string>& command) {
  Cleanup cleanup;
  const int staging = Staging::create();
  cleanup.add([&] { close(staging); });
  int ends[2] = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    fail(ErrorCode::unavailable, "cannot make a socket for a worker: {}", errno_text());
  }
  cleanup.add([child_end = ends[1]] { close(child_end); });
  return std::make_shared<ChildLink>(command, ends[0], ends[1], staging);
}

}  // namespace accelscope::worker
