#include "recording/producers/kernel/pool.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "recording/options.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

// Chunks that were supplied in a row tend to fill together, and one copy then takes them all.
constexpr u32 kWorthwhileRow = 32;

}  // namespace

Pool::Pool(Target& target, const PoolShape& shape, const SessionOptions& options)
    : target_(target),
      shape_(shape),
      at_(target.allocate(shape)),
      host_(static_cast<Buffers*>(target.host_buffer(sizeof(Buffers)))),
      tickets_(static_cast<u64*>(target.host_buffer(2 * sizeof(u64) * shape.tickets()))),
      tickets_read_(tickets_ + shape.tickets()),
      is_returned_(shape.chunks) {
  if (target.can_be_blocked()) spill_.emplace(target, shape);
  write_board(options);
  supply(1 + shape.logs.home(), shape.chunks - 1 - shape.logs.home());
  publish_supply(0);
  target_.finish_writes();
}

std::vector<Pool::Taken> Pool::first_chunks() const {
  std::vector<Taken> all;
  // Small blocks use the first slots of every SM, so those lie together.
  for (u32 slot = 0; slot < shape_.logs.warps_per_sm; ++slot) {
    for (u32 sm = 0; sm < shape_.logs.sms; ++sm)
      all.push_back({sm * kWarpSlots + slot, static_cast<u32>(all.size() + 1)});
  }
  return all;
}

void Pool::write_board(const SessionOptions& options) {
  // A log with no chunk looks like one whose chunk is full.
  const auto start = [&](u32 log, u64 cursor) {
    host_->logs[log] = {.low = static_cast<u32>(cursor),
                        .high = static_cast<u32>(cursor >> 32),
                        .launch = ~0U,
                        .place = (shape_.chunk_bytes - 1) << 16 | log};
  };
  for (u32 log = 0; log < kNoLog; ++log) start(log, log < kHomeLogs ? kHeld : address_of(1) - 16);
  for (const Taken& first : first_chunks()) start(first.log, address_of(first.chunk));
  target_.write(at_.board + offsetof(Board, logs), host_->logs, sizeof host_->logs);

  const u64 block_count = std::min<u64>(options.block_count, ~u64{0} - options.first_block);
  auto* const tickets = reinterpret_cast<u64*>(at_.supply);
  // Without a spill, its credit is a word that stays 0.
  Supply spill = spill_ ? spill_->supply() : Supply{.tickets = tickets + 1};
  spill.credit = reinterpret_cast<u32*>(at_.board + offsetof(Board, progress.spill_credit));
  const Settings settings{
      .choice = {options.warp_mask, records_every_block(options) ? 0 : options.block_stride,
                 shape_.logs.home()},
      .witnesses = reinterpret_cast<u32*>(at_.witnesses),
      .chunk_mask = shape_.chunk_bytes - 1,
      .supplies = {{at_.pool, tickets, reinterpret_cast<u32*>(tickets), shape_.tickets() - 1},
                   spill},
      .first_block = options.first_block,
      .block_count = block_count,
      .spare_mask = shape_.logs.spare - 1,
      .lent_mask = shape_.logs.lent - 1,
      .timeout = waits_for_ever(options)
                     ? kWaitForever
                     : static_cast<u32>(std::chrono::nanoseconds(options.timeout).count() >>
                                        (kTickShift + 1)),
      .texts = at_.texts};
  host_->on = {.has_choice = records_every_warp(options) ? 0U : 1U,
               .is_urgent = options.flush_each_event ? 1U : 0U};
  target_.write(at_.board + offsetof(Board, settings), &settings, sizeof settings);
  target_.write(at_.handle, &host_->on, sizeof host_->on);
  target_.finish_writes();
}

template <class Copy>
void Pool::for_ticket_ranges(u32 first, u32 last, const Copy& copy) const {
  while (first != last) {
    const u32 place = first % shape_.tickets();
    const u32 count = std::min(last - first, shape_.tickets() - place);
    copy(place, at_.supply + (kSupplyHeaderWords + place) * sizeof(u64), count * sizeof(u64));
    first += count;
  }
}

std::vector<Pool::Taken> Pool::poll() {
  u32 ticket = used_;
  std::vector<Taken> main = poll_main();
  if (!spill_) return main;
  std::vector<Taken> all;
  auto next = main.begin();
  for (const Spill::Taken& spilled : spill_->take_up_to(used_)) {
    for (; static_cast<int>((spilled.before_ticket - ticket) << 1) > 0; ++ticket)
      all.push_back(*next++);
    all.push_back({spilled.log, spilled.chunk});
  }
  all.insert(all.end(), next, main.end());
  return all;
}

std::vector<Pool::Taken> Pool::poll_main() {
  // A pool in host memory is read without the driver, which may be blocked or have failed.
  constexpr u32 kDirectTickets = 4096;
  u32 last = used_ + std::min(supplied_ - used_, kDirectTickets);
  if (!at_.is_direct) {
    target_.read(&host_->progress, at_.board + offsetof(Board, progress), sizeof(Progress));
    target_.finish_reads();
    last =
        used_ + std::min((host_->progress.tickets[kMain] - used_) & kCountMask, supplied_ - used_);
  }
  std::vector<Taken> taken;
  for (bool more = last != used_; more;) {
    for_ticket_ranges(used_, last, [&](u32 place, u64 address, std::size_t bytes) {
      target_.read(tickets_read_ + place, address, bytes);
    });
    target_.finish_reads();
    for (; used_ != last && (tickets_read_[used_ % shape_.tickets()] & kTaken) != 0; ++used_) {
      const u32 place = used_ % shape_.tickets();
      taken.push_back({std::min(static_cast<u32>(tickets_read_[place]) & ~kTaken, kNoLog - 1),
                       static_cast<u32>(tickets_[place])});
    }
    more = at_.is_direct && used_ == last && last != supplied_;
    last = used_ + std::min(supplied_ - used_, kDirectTickets);
  }
  return taken;
}

std::span<const LogEntry> Pool::read_logs() {
  const u64 logs = at_.board + offsetof(Board, logs);
  target_.read(host_->logs, logs, sizeof(LogEntry) * shape_.logs.sms * kWarpSlots);
  target_.read(host_->logs + kHomeLogs, logs + sizeof(LogEntry) * kHomeLogs,
               sizeof(LogEntry) * (kNoLog - kHomeLogs));
  target_.finish_reads();
  return host_->logs;
}

void Pool::give_back(u32 chunk) {
  if (spill_ && (chunk & Spill::kSpilled) != 0) return spill_->release(chunk);
  is_returned_[chunk] = 1;
  ++returned_count_;
  has_news_ = true;
}

void Pool::clear(u32 first, u32 count) {
  for (u64 at = address_of(first); at < address_of(first + count); at += kZeroBytes)
    target_.write(at, host_->zeros, std::min<u64>(kZeroBytes, address_of(first + count) - at));
}

void Pool::resupply(bool is_idle) {
  const u32 spare = shape_.chunks - shape_.logs.all();
  const bool takes_all = returned_count_ > spare / 8 || (is_idle && supplied_ - used_ < spare / 2);
  if (returned_count_ == 0 || !(std::exchange(has_news_, false) || takes_all)) return;
  target_.finish_writes();  // They read the buffers that change here.
  const u32 first_ticket = supplied_;
  for (auto row = is_returned_.begin();
       (row = std::find(row, is_returned_.end(), 1)) != is_returned_.end();) {
    const auto end = std::find(row, is_returned_.end(), 0);
    const auto first = static_cast<u32>(row - is_returned_.begin());
    const auto count = static_cast<u32>(end - row);
    if (takes_all || count >= kWorthwhileRow) {
      clear(first, count);
      supply(first, count);
      std::fill(row, end, 0);
      returned_count_ -= count;
    }
    row = end;
  }
  if (supplied_ != first_ticket) publish_supply(first_ticket);
}

void Pool::supply(u32 first_chunk, u32 count) {
  for (u32 i = 0; i < count; ++i) tickets_[supplied_++ % shape_.tickets()] = first_chunk + i;
}

void Pool::publish_supply(u32 first_ticket) {
  for_ticket_ranges(first_ticket, supplied_, [&](u32 place, u64 address, std::size_t bytes) {
    target_.write(address, tickets_ + place, bytes);
  });
  host_->credit = supplied_;
  target_.write(at_.supply, &host_->credit, sizeof(u32));
}

void Pool::set_on(bool on) {
  host_->on.version = on ? kVersion : 0;
  target_.write(at_.handle, &host_->on.version, sizeof(u32));
  target_.finish_writes();
}

u32 Pool::close() {
  target_.write(at_.board + offsetof(Board, settings.timeout), host_->zeros, sizeof(u32));
  target_.read(&host_->progress, at_.board + offsetof(Board, progress), sizeof(Progress));
  target_.read(&host_->on.refused_version, at_.handle + offsetof(Switch, refused_version),
               sizeof(u32));
  target_.finish_writes();
  target_.finish_reads();
  return host_->on.refused_version;
}

}  // namespace accelscope::recording
