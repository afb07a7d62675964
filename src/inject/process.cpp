#include "inject/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "inject/endings.hpp"

namespace accelscope::inject {
namespace {

using Urgency = Producer::Urgency;

constexpr std::int64_t kMillisecond = 1'000'000;
constexpr std::int64_t kRoundNs = 20 * kMillisecond;
constexpr std::int64_t kFlushPeriodNs = 250 * kMillisecond;
constexpr std::int64_t kGapKeptNs = 5000 * kMillisecond;
constexpr std::int64_t kPatienceAtEndNs = 3000 * kMillisecond;
constexpr std::int64_t kPatienceForDeviceNs = 30'000 * kMillisecond;
constexpr std::size_t kLongestQueue = 1 << 18;

std::atomic<unsigned> forks;
std::atomic<Process*> running;
std::atomic<pid_t> running_in;

}  // namespace

unsigned generation() { return forks.load(std::memory_order_relaxed); }

Process::Process() {
  if (running == nullptr) pthread_atfork(nullptr, nullptr, [] { ++forks; });
  sem_init(&wakeups_, 0, 0);
  if (auto destination = Destination::from_environment(tables)) {
    wants_ = destination->wants();
    wanted_ = true;
    destinations_.push_back(std::move(destination));
  }
  // The program's signals must go to the program's threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([this] { run(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  running = this;
  running_in = getpid();
  call_at_end(finish_at_end);
}

void Process::finish_at_end() {
  if (running_in != getpid()) return;
  Process& process = *running;
  if (process.ending_.exchange(true) && process.ended_) return;
  process.wake();
  const timespec pause{0, kMillisecond / 2};
  for (const auto start = now_ns(); !process.ended_ && now_ns() - start < kPatienceAtEndNs;) {
    nanosleep(&pause, nullptr);
  }
  process.ended_ = true;
}

void Process::add(Producer& producer) {
  call_at_end(finish_at_end);
  const std::lock_guard lock(mutex_);
  producers_.push_back(&producer);
}

std::vector<Producer*> Process::producers() {
  const std::lock_guard lock(mutex_);
  return producers_;
}

void Process::push(const Record& record) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() == kLongestQueue) return count_dropped(1);
  queue_.push_back(record);
  if (queue_.size() == kLongestQueue / 8) wake();
}

void Process::mark_gap(std::int64_t from_ns, std::int64_t to_ns, const char* why) {
  const std::uint32_t label = tables.label(why, {{{trace::attribute::kKind, "gap"}}});
  const std::lock_guard lock(mutex_);
  gaps_.push_back({from_ns, to_ns, label});
}

// A device is known only once some of its work has been collected, which may be after a gap.
void Process::collect_gaps() {
  const std::lock_guard lock(mutex_);
  if (gaps_.empty()) return;
  const std::vector<std::uint16_t> devices = tables.sources_of(trace::SourceKind::device);
  for (Gap& gap : gaps_) {
    while (gap.devices_marked < devices.size()) {
      records_.push_back({.time_ns = gap.from_ns,
                          .value = static_cast<std::uint64_t>(gap.to_ns - gap.from_ns),
                          .track = trace::kGapTrack,
                          .label = gap.label,
                          .source = devices[gap.devices_marked++]});
    }
  }
  const std::int64_t oldest = destinations_.empty() ? INT64_MAX : now_ns() - kGapKeptNs;
  std::erase_if(gaps_, [&](const Gap& gap) { return gap.to_ns < oldest; });
}

void Process::configure() {
  unsigned now = own_ledger_ ? unsigned{kMemory} : 0;
  for (const auto& destination : destinations_) now |= destination->wants();
  const bool was_active = (wants_.exchange(now) & kActivity) != 0;
  for (Producer* producer : producers()) producer->configure(now);
  if (was_active && !wants(kActivity)) paused_ns_ = now_ns();
  if (destinations_.empty()) paused_ns_ = 0;
  if (wants(kActivity) && paused_ns_ != 0) {
    mark_gap(std::exchange(paused_ns_, 0), now_ns(), "not recorded: outside the window");
  }
}

void Process::write(Urgency urgency) {
  {
    const std::lock_guard lock(mutex_);
    records_.swap(queue_);
  }
  const auto deliver = [&] {
    const std::uint64_t dropped = dropped_.exchange(0);
    for (const auto& destination : destinations_) destination->add(records_, dropped);
    records_.clear();
  };
  deliver();
  // A producer posts to others that were added before it, as CUDA's does to the ledger.
  const std::vector<Producer*> all = producers();
  for (auto producer = all.rbegin(); producer != all.rend(); ++producer) {
    (*producer)->collect(urgency, records_);
    deliver();
  }
  collect_gaps();
  deliver();
  if (urgency == Urgency::routine) return;
  for (const auto& destination : destinations_) destination->flush();
}

void Process::run() {
  pthread_setname_np(pthread_self(), "accelscope");
  try {
    for (std::int64_t flushed = now_ns(); !ending_;) {
      const std::int64_t until = now_ns() + kRoundNs;
      const timespec deadline{until / 1'000'000'000, until % 1'000'000'000};
      sem_clockwait(&wakeups_, CLOCK_MONOTONIC, &deadline);
      std::unique_lock lock(mutex_);
      auto jobs = std::exchange(jobs_, {});
      lock.unlock();
      for (auto& job : jobs) job();
      if (ending_) break;
      configure();
      const bool due = now_ns() - flushed > kFlushPeriodNs;
      if (due) flushed = now_ns();
      write(due ? Urgency::flush : Urgency::routine);
    }
    wants_ = 0;
    write(Urgency::last);
    write(Urgency::routine);  // What the producers queued as they ended.
    for (const auto& destination : destinations_) destination->finish();
  } catch (const std::exception&) {
    wants_ = 0;  // Out of memory. The traces are left without an end, and the program goes on.
  }
  ended_ = true;
}

void Process::run_and_wait(std::function<void()> job, std::int64_t patience_ns) {
  std::unique_lock lock(mutex_);
  const std::future<void> done = jobs_.emplace_back(std::move(job)).get_future();
  lock.unlock();
  wake();
  const std::int64_t start = now_ns();
  while (!ended_ && now_ns() - start < patience_ns &&
         done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
  }
}

std::vector<Record> Process::restatement() {
  std::vector<Record> records;
  for (Producer* producer : producers()) producer->restate(records);
  return records;
}

void Process::flush_briefly() {
  run_and_wait([this] { write(Urgency::flush); }, 100 * kMillisecond);
}

void Process::keep_ledger() {
  run_and_wait([this] {
    wanted_ = own_ledger_ = true;
    configure();
  });
}

void Process::write_ledger(const std::filesystem::path& path) {
  run_and_wait([this, path] {
    write(Urgency::flush);
    Part part(tables, path);
    for (const Record& record : restatement()) part.add(record);
    part.add_warnings(tables.warnings());
    part.finish();
  });
}

void Process::start_recording() {
  // Read here, since the caller may change the environment later.
  auto wanted =
      std::make_shared<std::unique_ptr<Destination>>(Destination::from_environment(tables));
  run_and_wait([this, wanted] {
    const auto same = [&](const auto& other) { return other->folder() == (*wanted)->folder(); };
    if (*wanted && std::none_of(destinations_.begin(), destinations_.end(), same)) {
      write(Urgency::flush);
      destinations_.push_back(std::move(*wanted));
      destinations_.back()->add(restatement(), 0);
      wanted_ = true;
    }
    configure();
  });
}

void Process::wait_for_devices() {
  run_and_wait([this] {
    const std::int64_t asked = now_ns();
    const auto busy = [&](Producer* producer) { return producer->has_work_from_before(asked); };
    const std::vector<Producer*> all = producers();
    for (write(Urgency::flush); std::any_of(all.begin(), all.end(), busy); write(Urgency::flush)) {
      if (ending_ || now_ns() - asked > kPatienceForDeviceNs) {
        tables.warn("the window closed before the device had finished its work");
        break;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  });
}

void Process::stop_recording(const std::filesystem::path& folder) {
  run_and_wait([this, folder] {
    write(Urgency::flush);
    std::erase_if(destinations_, [&](const auto& destination) {
      if (destination->folder() == folder) destination->finish();
      return destination->folder() == folder;
    });
    configure();
  });
}

}  // namespace accelscope::inject
