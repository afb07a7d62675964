#include "inject/memory/ledger.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

namespace accelscope::inject {
namespace {

using namespace trace::ledger;

constexpr std::size_t kMostChanges = 1 << 18;
constexpr std::uint64_t kFailuresThatWait = 8;

struct OpenFailure {
  bool stands = false;
  Ledger::Book book = 0;
  std::uint64_t asked = 0;
};
thread_local OpenFailure open_failure;

std::int64_t sign_of(std::int64_t number) { return (number > 0) - (number < 0); }

Record change_record(Ledger::Book book, Ledger::Account account, std::int64_t bytes,
                     std::int64_t count) {
  return {.value = static_cast<std::uint64_t>(bytes),
          .amount = static_cast<std::uint64_t>(count),
          .label = account,
          .source = book,
          .kind = EventKind::allocation,
          .has_amount = count != sign_of(bytes)};
}

}  // namespace

void Ledger::Entry::add(Record record) {
  if (time_ns_ == 0) time_ns_ = ledger_.last_ns_ = std::max(now_ns(), ledger_.last_ns_ + 1);
  record.time_ns = time_ns_;
  record.of_ledger = true;
  ledger_.changes_.push_back(record);
  if (ledger_.changes_.size() == kMostChanges / 8) ledger_.process_.wake();
}

void Ledger::Entry::change(Book book, Account account, std::int64_t bytes, std::int64_t count) {
  if (bytes == 0 && count == 0) return;
  if (ledger_.changes_.size() < kMostChanges)
    return add(change_record(book, account, bytes, count));
  Sum& sum = ledger_.overflow_[{book, account}];
  sum = {sum.bytes + bytes, sum.count + count};
}

void Ledger::Entry::note_release(Book book, std::uint32_t stack) {
  if (stack == 0 || ledger_.changes_.size() >= kMostChanges) return;
  add({.label = ledger_.process_.tables.label("release", {.stack = stack}),
       .source = book,
       .kind = EventKind::instant});
}

void Ledger::Entry::describe(Book book, const About& about) {
  const trace::Details details{{{kLayer, kAbout},
                                {kDeviceId, about.device},
                                {kPid, getpid()},
                                {kBasis, about.basis},
                                {kReconciled, about.reconciled},
                                {kLate, about.late}}};
  const Account account =
      ledger_.process_.tables.label("about this ledger", details, details.attributes.size());
  const auto [current, first] = ledger_.abouts_.try_emplace(book, account);
  if (!first) change(book, std::exchange(current->second, account), 0, -1);
  change(book, account, 0, 1);
}

Ledger::Ledger() {
  for (const char* name : {"_Py_IsFinalizing", "Py_IsFinalizing"}) {
    if (void* found = dlsym(RTLD_DEFAULT, name))
      python_is_ending_ = reinterpret_cast<int (*)()>(found);
  }
  process_.add(*this);
}

bool Ledger::is_on() {
  if (!on_.load(std::memory_order_relaxed) && process_.wants(kMemory)) on_ = true;
  return on_.load(std::memory_order_relaxed) &&
         (python_is_ending_ == nullptr || python_is_ending_() == 0);
}

Ledger::Book Ledger::open_book(const std::string& device) {
  return process_.tables.add_source(
      {trace::SourceKind::ledger, device + " memory", "CLOCK_MONOTONIC"});
}

Ledger::Account Ledger::account(const Owner& owner) {
  trace::Details details{{{kLayer, owner.layer}, {kLibrary, std::string(owner.stack.library)}},
                         owner.stack.id};
  if (!owner.kernel.empty()) details.attributes.push_back({kKernel, owner.kernel});
  return process_.tables.label(owner.kind, std::move(details), 2);
}

void Ledger::fail(Book book, const Failure& failure) {
  trace::Details details{{{kLibrary, std::string(failure.stack.library)}}, failure.stack.id};
  const auto add = [&](const std::string& name, std::optional<std::uint64_t> bytes) {
    if (bytes) details.attributes.push_back({name, static_cast<std::int64_t>(*bytes)});
  };
  add(kAsked, failure.asked);
  add(kFree, failure.free);
  for (const auto& [process, bytes] : failure.others) add(kProcessPrefix + process, bytes);
  const std::uint32_t label = process_.tables.label(kFailed, std::move(details));
  if (Entry entry(*this); changes_.size() < 2 * kMostChanges) {
    entry.add({.label = label, .source = book, .kind = EventKind::instant});
  }
  open_failure = {true, book, failure.asked.value_or(0)};
  if (failures_++ < kFailuresThatWait) process_.flush_briefly();
}

void Ledger::succeed(std::optional<std::uint64_t> bytes) {
  if (!open_failure.stands || bytes.value_or(open_failure.asked) != open_failure.asked) return;
  open_failure.stands = false;
  const std::uint32_t label = process_.tables.label(kRecovered);
  Entry(*this).add({.label = label, .source = open_failure.book, .kind = EventKind::instant});
}

void Ledger::let_failure_stand() { open_failure.stands = false; }

void Ledger::append(const Sums& sums, std::vector<Record>& records) {
  const std::int64_t now = now_ns();
  for (const auto& [key, sum] : sums) {
    if (sum.bytes == 0 && sum.count == 0) continue;
    records.push_back(change_record(key.first, key.second, sum.bytes, sum.count));
    records.back().time_ns = now;
    records.back().of_ledger = true;
  }
}

void Ledger::collect(Urgency /*urgency*/, std::vector<Record>& records) {
  {
    const std::lock_guard lock(mutex_);
    records.swap(changes_);
    if (!overflow_.empty())
      process_.tables.warn("the disk was slow, so some changes of memory are recorded late");
    append(std::exchange(overflow_, {}), records);
  }
  for (const Record& record : records) {
    if (record.kind != EventKind::allocation) continue;
    Sum& sum = written_[{record.source, record.label}];
    sum.bytes += static_cast<std::int64_t>(record.value);
    sum.count += static_cast<std::int64_t>(record.amount);
  }
}

void Ledger::restate(std::vector<Record>& records) {
  const std::size_t first = records.size();
  append(written_, records);
  // Changes that are still queued must not come before what they change.
  const std::lock_guard lock(mutex_);
  for (Record& record : std::span(records).subspan(first)) {
    if (!changes_.empty()) record.time_ns = std::min(record.time_ns, changes_.front().time_ns);
  }
}

}  // namespace accelscope::inject
