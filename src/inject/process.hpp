#pragma once

#include <semaphore.h>

#include <atomic>
#include <functional>
#include <future>

#include "inject/destination.hpp"
#include "inject/interface.hpp"

namespace accelscope::inject {

/// How many forks lie between this process and the one that loaded the library.
[[nodiscard]] unsigned generation();

/// This process's one T. It is never destroyed, since threads go on while a program exits. A forked
/// child makes its own: it has none of its parent's threads, and may find their locks held.
template <class T>
T& per_process() {
  struct Instance {
    unsigned generation = inject::generation();
    std::once_flag made;
    std::atomic<T*> value = nullptr;
  };
  static std::atomic<Instance*> current;
  Instance* instance = current.load(std::memory_order_acquire);
  if (instance == nullptr || instance->generation != generation()) [[unlikely]] {
    auto fresh = std::make_unique<Instance>();
    if (current.compare_exchange_strong(instance, fresh.get())) instance = fresh.release();
  }
  if (instance->value == nullptr) std::call_once(instance->made, [&] { instance->value = new T; });
  return *instance->value;
}

/// Something that the writing thread asks for records.
class Producer {
 public:
  enum class Urgency {
    routine,  ///< What costs nothing to take.
    flush,    ///< All that has finished.
    last,     ///< The same, and what has not finished is counted as dropped.
  };

  /// `wants` holds `Want` bits. Called on every round, from the writing thread.
  virtual void configure(unsigned /*wants*/) {}
  virtual void collect(Urgency urgency, std::vector<Record>& records) = 0;
  /// What a file that begins now must start with. Called just after `collect`.
  virtual void restate(std::vector<Record>& /*records*/) {}
  /// Whether work that was submitted before this time may still be running.
  [[nodiscard]] virtual bool has_work_from_before(std::int64_t /*time_ns*/) { return false; }

 protected:
  ~Producer() = default;
};

/// The recording of this process. The program's threads only queue records. A thread of our own
/// writes them, so the program never waits for the disk.
class Process {
 public:
  Process();
  [[nodiscard]] static Process& get() { return per_process<Process>(); }

  /// Whether any recording wants any of these bits just now.
  [[nodiscard]] bool wants(unsigned bits) const { return (wants() & bits) != 0; }
  [[nodiscard]] unsigned wants() const { return wants_.load(std::memory_order_relaxed); }

  void add(Producer& producer);
  /// Counts the record as dropped if the queue is full.
  void push(const Record& record);
  void count_dropped(std::uint64_t count) { dropped_ += count; }
  /// Shows on each device that its work in this time is unknown.
  void mark_gap(std::int64_t from_ns, std::int64_t to_ns, const char* why);
  /// Cuts the writing thread's sleep short.
  void wake() { sem_post(&wakeups_); }

  void start_recording();
  void wait_for_devices();
  /// Keeps the ledger from now on, whether or not a recording wants it.
  void keep_ledger();
  [[nodiscard]] bool keeps_ledger_for_program() const { return own_ledger_; }
  void write_ledger(const std::filesystem::path& path);
  /// Writes what is queued, if the disk takes it within a moment.
  void flush_briefly();
  /// False in a program that only inherited the variables that load us.
  [[nodiscard]] bool is_wanted() const { return wanted_; }
  void stop_recording(const std::filesystem::path& folder);

  Tables tables;

 private:
  struct Gap {
    std::int64_t from_ns = 0;
    std::int64_t to_ns = 0;
    std::uint32_t label = 0;
    std::size_t devices_marked = 0;
  };

  static void finish_at_end();
  void run();
  void run_and_wait(std::function<void()> job, std::int64_t patience_ns = INT64_MAX);
  [[nodiscard]] std::vector<Record> restatement();
  void configure();
  void collect_gaps();
  void write(Producer::Urgency urgency);
  [[nodiscard]] std::vector<Producer*> producers();

  std::atomic<unsigned> wants_ = 0;
  std::atomic<bool> wanted_ = false;
  std::atomic<bool> own_ledger_ = false;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::atomic<bool> ending_ = false;
  std::atomic<bool> ended_ = false;
  sem_t wakeups_{};  // A signal handler may post to it.

  std::mutex mutex_;  // Never held across a call to the disk or a driver.
  std::vector<Record> queue_;
  std::vector<Gap> gaps_;
  std::vector<Producer*> producers_;
  std::vector<std::packaged_task<void()>> jobs_;

  // The writing thread's own.
  std::vector<std::unique_ptr<Destination>> destinations_;
  std::vector<Record> records_;
  std::int64_t paused_ns_ = 0;
};

}  // namespace accelscope::inject
