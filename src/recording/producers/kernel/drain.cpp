#include "recording/producers/kernel/drain.hpp"

#include <pthread.h>

#include <algorithm>
#include <csignal>

#include "recording/producers/kernel/ring_reader.hpp"

namespace accelscope::recording {
namespace {
using namespace std::chrono_literals;
using Clock = RingReader::Clock;

constexpr auto kShortNap = 20us;
constexpr auto kLongNap = 1ms;
constexpr auto kQuietBeforeLongNaps = 50ms;
constexpr auto kFullScanPeriod = 250ms;  // Also the longest that an event waits for the file.

// Each counter has one writer.
void add(std::atomic<u64>& counter, u64 amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

// A cache line of hints stays with one thread, and an SM's warps spread over several.
std::size_t thread_for(const PoolShape& shape, u32 ring, std::size_t threads) {
  const u32 group = ring / std::max(shape.warps_per_sm / 4, 1U);
  return (group / 4 + group % 4) % threads;
}

}  // namespace

class alignas(128) Drain::Sweeper {
 public:
  Sweeper(Drain& drain, std::unique_ptr<PacketSink> sink) : drain_(drain), sink_(std::move(sink)) {}

  /// Returns whether any packet came.
  bool sweep(bool trust_hints) {
    bool moved = false;
    for (RingReader& reader : readers) {
      if (trust_hints && !reader.announced()) continue;
      // The producer gets no room back meanwhile, so a busy ring cannot starve the others.
      bool took = false;
      for (; reader.take(buffer_, packet_); took = true) deliver();
      if (!trust_hints && !took && reader.skip_if_stuck(Clock::now())) drain_.skipped_data_ = true;
      if (took || !trust_hints) reader.release();
      moved |= took;
    }
    if (moved) __atomic_fetch_add(drain_.pool_.heartbeat(), 2, __ATOMIC_RELAXED);
    return moved;
  }

  void flush_sink() {
    guarded([&] { sink_->flush(); });
  }

  std::vector<RingReader> readers;
  u64 flushes_done = 0;  // Guarded by the drain's mutex.
  std::atomic<u64> events = 0;
  std::atomic<u64> dropped = 0;
  std::atomic<u64> stalls = 0;
  std::atomic<u64> stall_ns = 0;

 private:
  void deliver() {
    if (!guarded([&] { add(events, sink_->consume(packet_)); }))
      drain_.events_refused_ += packet_.count_events();
    add(dropped, packet_.header.dropped);
    add(stalls, packet_.header.stall != 0 ? 1 : 0);
    add(stall_ns, packet_.stall_ns());
  }

  // The drain must go on whatever a sink does, or kernels would wait for it.
  template <class Action>
  bool guarded(Action&& action) {
    try {
      action();
      return true;
    } catch (...) {
      const std::lock_guard lock(drain_.mutex_);
      if (!drain_.failure_) drain_.failure_ = std::current_exception();
      return false;
    }
  }

  Drain& drain_;
  std::unique_ptr<PacketSink> sink_;
  PacketBuffer buffer_{};
  Packet packet_;
};

Drain::Drain(const RingPool& pool, std::vector<std::unique_ptr<PacketSink>> sinks) : pool_(pool) {
  for (auto& sink : sinks) sweepers_.push_back(std::make_unique<Sweeper>(*this, std::move(sink)));
  for (u32 ring = 0; ring < pool.shape().rings(); ++ring) {
    sweepers_[thread_for(pool.shape(), ring, sweepers_.size())]->readers.emplace_back(pool, ring);
  }
  try {
    for (auto& sweeper : sweepers_) threads_.emplace_back([this, &sweeper] { run(*sweeper); });
  } catch (...) {
    stop();
    throw;
  }
}

Drain::~Drain() { stop(); }

void Drain::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_.notify_all();
  flushed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Drain::close() {
  flush();
  stop();
}

void Drain::wake() {
  ++wakes_;
  if (deep_sleepers_ == 0) return;
  const std::lock_guard lock(mutex_);
  work_.notify_all();
}

void Drain::flush() {
  std::unique_lock lock(mutex_);
  const u64 ticket = ++flushes_asked_;
  work_.notify_all();
  flushed_.wait(lock, [&] {
    return stopping_ || std::all_of(sweepers_.begin(), sweepers_.end(), [&](const auto& sweeper) {
             return sweeper->flushes_done >= ticket;
           });
  });
}

SessionStats Drain::stats() const {
  SessionStats total{.dropped = events_refused_};
  for (const auto& sweeper : sweepers_) {
    total.events += sweeper->events;
    total.dropped += sweeper->dropped;
    total.stalls += sweeper->stalls;
    total.stall_ns += sweeper->stall_ns;
  }
  return total;
}

std::exception_ptr Drain::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Drain::run(Sweeper& sweeper) {
  pthread_setname_np(pthread_self(), "ascope-drain");
  // The program's handlers belong on its own threads, and a full or closed file must not kill it.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);

  Clock::time_point last_activity = Clock::now();
  Clock::time_point next_full_scan = last_activity + kFullScanPeriod;
  u64 flushes_seen = 0;
  u64 wakes_seen = 0;
  while (!stopping_) {
    const u64 flushes = flushes_asked_;
    const Clock::time_point now = Clock::now();
    const bool full_scan = flushes != flushes_seen || now >= next_full_scan;
    const bool moved = sweeper.sweep(!full_scan);
    if (full_scan) {
      sweeper.flush_sink();
      next_full_scan = now + kFullScanPeriod;
      const std::lock_guard lock(mutex_);
      sweeper.flushes_done = flushes_seen = flushes;
      flushed_.notify_all();
    }
    const u64 wakes = wakes_;
    if (moved || wakes != wakes_seen) last_activity = now;
    wakes_seen = wakes;
    if (moved) continue;

    if (now - last_activity < kQuietBeforeLongNaps) {
      std::this_thread::sleep_for(kShortNap);
      continue;
    }
    std::unique_lock lock(mutex_);
    ++deep_sleepers_;
    work_.wait_for(lock, kLongNap, [&] {
      return stopping_ || flushes_asked_ != flushes_seen || wakes_ != wakes_seen;
    });
    --deep_sleepers_;
  }
}

}  // namespace accelscope::recording
