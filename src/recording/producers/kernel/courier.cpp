#include "recording/producers/kernel/courier.hpp"

#include <algorithm>

#include "core/log.hpp"
#include "recording/periodic.hpp"

namespace accelscope::recording {
namespace {
using namespace std::chrono_literals;
using namespace protocol;

constexpr auto kShortNap = 200us;
constexpr auto kLongNap = 5ms;
constexpr auto kQuietBeforeLongNaps = 50ms;
constexpr auto kSweepPeriod = 50ms;  // What a fault can lose, while the host keeps up.
constexpr auto kFilePeriod = 250ms;
constexpr u64 kBatchBytes = 16 << 20;
constexpr u64 kCheapGapBytes = 128 << 10;  // Copying this much takes less than starting a copy.
constexpr u32 kMostRetries = 1000;

}  // namespace

Courier::Courier(Target& target, Pool& pool, Sheets& sheets, Decoders& decoders, Pacer& pacer,
                 const Output& output)
    : target_(target),
      pool_(pool),
      sheets_(sheets),
      decoders_(decoders),
      pacer_(pacer),
      output_(output),
      batch_chunks_(
          std::clamp<u64>(pool.shape().chunks / 8, 4, kBatchBytes / pool.shape().chunk_bytes)),
      logs_(kNoLog) {
  for (Batch& batch : batches_)
    batch.buffer =
        static_cast<u64*>(target.host_buffer(u64{batch_chunks_} * pool.shape().chunk_bytes));
  for (const Pool::Taken& first : pool.first_chunks()) note(first);
  thread_ = std::thread(&Courier::run, this);
}

Courier::~Courier() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  asked_.notify_all();
  thread_.join();
  decoders_.wait();
}

void Courier::wake() {
  if (!is_woken_.exchange(true)) asked_.notify_all();
}

void Courier::with_pool(const std::function<void()>& action) {
  std::unique_lock lock(mutex_);
  std::future<void> done = requests_.emplace_back(action).get_future();
  lock.unlock();
  asked_.notify_all();
  done.get();
}

void Courier::flush() {
  with_pool([this] {
    round(true, true);
    decoders_.start({.flushes = true});
    decoders_.wait();
  });
}

void Courier::run() {
  pthread_setname_np(pthread_self(), "ascope-courier");
  leave_signals_to_the_program();
  Clock::time_point active = Clock::now();
  Clock::time_point swept = active;
  Clock::time_point filed = active;
  for (bool moved = false;;) {
    std::unique_lock lock(mutex_);
    if (is_woken_.exchange(false) || moved) active = Clock::now();
    const bool is_quiet = Clock::now() - active > kQuietBeforeLongNaps;
    if (!moved) {
      asked_.wait_for(lock, is_quiet ? kLongNap : kShortNap, [&] {
        return is_stopping_ || !requests_.empty() || (is_quiet && is_woken_);
      });
    }
    auto requests = std::exchange(requests_, {});
    if (is_stopping_) return;
    lock.unlock();
    for (auto& request : requests) request();

    const Clock::time_point now = Clock::now();
    const bool sweeps = now - swept >= kSweepPeriod || sheets_.is_short();
    moved = round(sweeps, false);
    if (!sweeps) continue;
    swept = now;
    if (now - filed < kFilePeriod) continue;
    filed = now;
    decoders_.start({.flushes = true});
    decoders_.wait();
  }
}

// Returns whether any chunk was complete. After a sweep the decoders are idle.
bool Courier::round(bool sweeps, bool is_urgent) {
  if (has_failed_) return false;
  try {
    for (const Pool::Taken& taken : pool_.poll()) note(taken);
    const bool moved = !queue_.empty();
    tell_pacer();
    deliver_queue(is_urgent);
    if (moved && !sweeps) return true;  // The decoders go on while the next chunks are fetched.
    while (!settle()) deliver_queue(is_urgent);
    pool_.resupply(true);
    tell_pacer();
    if (sweeps) {
      queue_unfinished_chunks();
      queue_sheets();
      deliver_queue(is_urgent);
      settle();
      sheets_.free_finished();
    }
    return moved;
  } catch (const Error& error) {
    // A fault stays, so whoever waits for the kernels next will report it.
    log::debug("no more events can be fetched: {}", error.what());
    has_failed_ = true;
    release_all();
    return false;
  }
}

void Courier::note(const Pool::Taken& taken) {
  std::unique_ptr<Log>& log = logs_[taken.log];
  if (log) {
    queue_.push_back(delivery_for(*log, true));
    ++log->chunk_number;
  } else {
    log = std::make_unique<Log>();
  }
  log->chunk = taken.chunk;
  log->order = chunks_taken_++;
}

Delivery Courier::delivery_for(Log& log, bool is_complete) {
  if (!log.decoder) log.decoder = decoders_given_++ % decoders_.readers().size();
  return {&log.place, *log.decoder, log.chunk, log.chunk_number, log.order, is_complete};
}

void Courier::queue_unfinished_chunks() {
  const bool is_direct = pool_.addresses().is_direct;
  const auto entries = is_direct ? std::span<const LogEntry>() : pool_.read_logs();
  const u32 full = (pool_.shape().chunk_bytes - kMarginBytes) / sizeof(u64);
  for (u32 index = 0; index < logs_.size(); ++index) {
    Log* log = logs_[index].get();
    if (log == nullptr || (!log->place.in_segment && log->place.word >= full)) continue;
    const u64 unread = pool_.address_of(log->chunk) + log->place.word * sizeof(u64);
    u64 word = 0;
    const bool is_spilled = (log->chunk & Spill::kSpilled) != 0;
    if (is_direct && !is_spilled) target_.read(&word, unread, sizeof word);
    if (is_spilled ||
        (is_direct ? word != 0 : (u64{entries[index].high} << 32 | entries[index].low) != unread))
      queue_.push_back(delivery_for(*log, false));
  }
}

void Courier::queue_sheets() {
  for (SheetPage* page : sheets_.pages_to_read()) {
    queue_.push_back({.decoder = static_cast<u32>(page->chunk() % decoders_.readers().size()),
                      .chunk = page->chunk(),
                      .order = chunks_taken_++,
                      .page = page});
  }
}

// Leaves the last batch with the decoders.
void Courier::deliver_queue(bool is_urgent) {
  // That keeps the order within each log, and neighbours in the pool together.
  std::ranges::sort(queue_, {}, &Delivery::order);
  while (!queue_.empty()) {
    std::vector<Delivery>& next = batches_[1].deliveries;
    const auto end =
        queue_.begin() + std::min<std::ptrdiff_t>(std::ssize(queue_), batch_chunks_ * 3 / 4);
    next.assign(queue_.begin(), end);
    fetch(batches_[1]);
    if (!settle()) continue;  // What came too soon is first in the queue again.
    queue_.erase(queue_.begin(), queue_.begin() + std::ssize(next));
    std::swap(batches_[0], batches_[1]);
    const bool gives_up = retries_ >= kMostRetries;
    if (gives_up) skipped_events_ = true;
    decoders_.start({batches_[0].deliveries, pool_.shape().chunk_bytes / 8U, is_urgent, gives_up});
    pool_.resupply(false);
    tell_pacer();
  }
}

void Courier::fetch(Batch& batch) {
  std::vector<Delivery*> in_order;
  in_order.reserve(batch.deliveries.size());
  for (Delivery& delivery : batch.deliveries) in_order.push_back(&delivery);
  std::ranges::sort(in_order, {}, &Delivery::chunk);

  const u64 bytes = pool_.shape().chunk_bytes;
  const u64 widest_gap = pool_.addresses().is_direct ? 0 : kCheapGapBytes / bytes;
  u64 spare = batch_chunks_ - in_order.size();
  u64* to = batch.buffer;
  for (; !in_order.empty() && (in_order.back()->chunk & Spill::kSpilled) != 0;
       in_order.pop_back()) {
    pool_.read_spilled(in_order.back()->chunk, to);
    in_order.back()->words = std::exchange(to, to + bytes / sizeof(u64));
  }
  for (auto next = in_order.begin(); next != in_order.end();) {
    const u32 first = (*next)->chunk;
    u32 end = first;
    for (; next != in_order.end() && (*next)->chunk - end <= std::min(widest_gap, spare); ++next) {
      spare -= (*next)->chunk - end;
      end = (*next)->chunk + 1;
      (*next)->words = to + ((*next)->chunk - first) * bytes / sizeof(u64);
    }
    target_.read(to, pool_.address_of(first), (end - first) * bytes);
    to += (end - first) * bytes / sizeof(u64);
  }
  target_.finish_reads();
}

// Waits for the decoders, and frees what they have read. A chunk's last words may have been on
// their way when it was copied. Then it is queued again, and this returns false.
bool Courier::settle() {
  decoders_.wait();
  std::vector<Delivery>& deliveries = batches_[0].deliveries;
  if (deliveries.empty()) return true;
  for (const Delivery& delivery : deliveries) {
    if (delivery.is_done) pool_.give_back(delivery.chunk);
  }
  std::erase_if(deliveries, [](const Delivery& each) { return each.is_done || !each.is_complete; });
  queue_.insert(queue_.begin(), deliveries.begin(), deliveries.end());
  retries_ = deliveries.empty() ? 0 : retries_ + 1;
  deliveries.clear();
  if (retries_ > 1) std::this_thread::sleep_for(1ms);
  return retries_ == 0;
}

void Courier::release_all() {
  decoders_.wait();
  std::vector<Delivery> held;
  for (const std::unique_ptr<Log>& log : logs_) {
    if (!log || log->place.held.empty()) continue;
    held.push_back(delivery_for(*log, false));
    held.back().chunk_number = log->place.chunk_number;
  }
  decoders_.start({.deliveries = held, .flushes = true});
  decoders_.wait();
}

void Courier::tell_pacer() {
  pacer_.tell({output_.flow_from(pool_.progress().flow), pool_.used_tickets(), pool_.free_chunks(),
               !queue_.empty() || !batches_[0].deliveries.empty()});
}

}  // namespace accelscope::recording
