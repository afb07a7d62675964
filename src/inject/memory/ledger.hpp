#pragma once

#include <map>

#include "inject/process.hpp"
#include "trace/ledger_names.hpp"

namespace accelscope::inject {

/// Who holds some memory, and why.
struct Owner {
  const char* kind = nullptr;
  stacks::FrameTree::Stack stack;
  const char* layer = trace::ledger::kDevice;
  std::string kernel;
};

/// A process's memory as changes to accounts, in a book for each device. An account is a label, so
/// what this keeps grows with the places that allocate, and not with how often they do.
class Ledger final : public Producer {
 public:
  using Book = std::uint16_t;
  using Account = std::uint32_t;

  struct About {
    std::string device;
    const char* basis = nullptr;
    bool reconciled = false;
    bool late = false;
  };
  struct Failure {
    std::optional<std::uint64_t> asked;
    std::optional<std::uint64_t> free;
    stacks::FrameTree::Stack stack;
    std::vector<std::pair<std::string, std::uint64_t>> others;
  };

  /// Changes that readers see all at once. It holds the lock that also guards each producer's own
  /// tables of memory, so never call a driver while it lives.
  class Entry {
   public:
    explicit Entry(Ledger& ledger) : ledger_(ledger), lock_(ledger.mutex_) {}

    void change(Book book, Account account, std::int64_t bytes, std::int64_t count);
    /// Says where a release was made.
    void note_release(Book book, std::uint32_t stack);
    void describe(Book book, const About& about);
    /// What follows is a later moment.
    void begin_another() { time_ns_ = 0; }

   private:
    friend class Ledger;
    void add(Record record);

    Ledger& ledger_;
    std::lock_guard<std::mutex> lock_;
    std::int64_t time_ns_ = 0;
  };

  Ledger();
  [[nodiscard]] static Ledger& get() { return per_process<Ledger>(); }

  /// Once it has been wanted it stays on, since each figure rests on all that came before. It stops
  /// when Python begins to shut down, so that the end of a trace shows what the program left.
  [[nodiscard]] bool is_on();

  [[nodiscard]] Book open_book(const std::string& device);
  [[nodiscard]] Account account(const Owner& owner);
  [[nodiscard]] stacks::FrameTree::Stack here() { return process_.tables.stacks.capture(); }

  /// Allocators free their caches and try again, so a failure stands only until this thread gets
  /// what it asked for. Failing waits briefly for the disk, as the program may abort next.
  void fail(Book book, const Failure& failure);
  /// Without a size, whatever this thread failed to get counts as mended.
  void succeed(std::optional<std::uint64_t> bytes);
  /// This thread will not try again.
  static void let_failure_stand();

  void collect(Urgency urgency, std::vector<Record>& records) override;
  void restate(std::vector<Record>& records) override;

 private:
  struct Sum {
    std::int64_t bytes = 0;
    std::int64_t count = 0;
  };
  using Sums = std::map<std::pair<Book, Account>, Sum>;

  static void append(const Sums& sums, std::vector<Record>& records);

  Process& process_ = Process::get();
  std::atomic<bool> on_ = false;
  int (*python_is_ending_)() = nullptr;
  std::atomic<std::uint64_t> failures_ = 0;

  std::mutex mutex_;
  std::vector<Record> changes_;
  std::int64_t last_ns_ = 0;
  Sums overflow_;  // While the disk is slow, changes lose their times but not their bytes.
  std::map<Book, Account> abouts_;

  Sums written_;  // The writing thread's own.
};

}  // namespace accelscope::inject
