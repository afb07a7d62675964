#include "live/sampler.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "core/fail.hpp"

namespace accelscope::live {

using Clock = std::chrono::steady_clock;

namespace {

Query paced(Query query, std::chrono::milliseconds interval) {
  query.interval_ms = interval.count();
  return query;
}

}  // namespace

Sampler::Sampler(System system, std::vector<std::string> selectors, Query query,
                 std::chrono::milliseconds interval, std::function<void()> notify)
    : system_(std::move(system)),
      selectors_(std::move(selectors)),
      query_(paced(query, interval)),
      notify_(std::move(notify)),
      latest_(std::make_shared<Sample>(take())),
      thread_([this, interval](const std::stop_token& stop) { run(stop, interval); }) {}

std::shared_ptr<const Sample> Sampler::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

std::string Sampler::history_json() const {
  const std::lock_guard lock(mutex_);
  return history_.json();
}

Sample Sampler::take() const {
  const auto start = Clock::now();
  return {system_.read(query_, selectors_), "", std::chrono::system_clock::now(),
          Clock::now() - start};
}

void Sampler::run(const std::stop_token& stop, std::chrono::milliseconds interval) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  history_.add(latest_->machine);
  for (auto due = Clock::now() + interval;; due = std::max(due + interval, Clock::now())) {
    if (stopped.wait_until(lock, stop, due, [&] { return stop.stop_requested(); })) return;
    lock.unlock();
    auto sample = std::make_shared<Sample>();
    try {
      *sample = take();
    } catch (const std::exception& error) {
      sample->error = error.what();
      system_.refresh();
    }
    lock.lock();
    latest_ = std::move(sample);
    history_.add(latest_->machine);
    notify_();
  }
}

Signals::Signals(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  descriptor_ = signalfd(-1, &set, SFD_CLOEXEC);
  if (descriptor_ < 0) fail(ErrorCode::io, "cannot watch for signals: {}", errno_text());
}

Signals::~Signals() { close(descriptor_); }

int Signals::next() const {
  signalfd_siginfo info{};
  while (read(descriptor_, &info, sizeof info) < 0 && errno == EINTR) {
  }
  return static_cast<int>(info.ssi_signo);
}

}  // namespace accelscope::live
