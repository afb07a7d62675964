#include "trace/format/block_encoder.hpp"

#include <cstddef>
#include <cstring>
#include <utility>

namespace accelscope::trace {
namespace {

// Decoded, a block of this many events still fits a core's cache.
constexpr std::uint32_t kEventsWanted = kMaxBlockEvents / 4;

// All numeric ids share the first 16 slots, one for each kind.
std::size_t slot_of(const Event& event) {
  const std::size_t row = (event.name & kNumericId) != 0 ? 0 : std::size_t{event.name} + 1;
  return row * 16 + (static_cast<std::size_t>(event.kind) & 15);
}

std::uint64_t time_of(const Event& event) { return event.time_ns; }

// The least 16-bit number is left out, because its code is kWideStep.
bool is_wide(std::uint64_t change) { return change + INT16_MAX >= kWideStep; }

std::uint16_t code_of(std::int16_t change) {
  return static_cast<std::uint16_t>(change * 2) ^ static_cast<std::uint16_t>(change >> 15);
}

BlockPacker::Effort effort_for(std::size_t index, bool hurried) {
  using enum BlockPacker::Effort;
  if (index == column::step_low || index == column::step_rare) return hurried ? least : entropy;
  return index == column::step_high || index == column::run_start || index == column::run_length
             ? entropy
             : full;
}

// The two hot loops stand apart so that all they use stays in registers. They return how many
// events they took.

[[gnu::noinline]] std::size_t take_plain(const Event* event, std::size_t count,
                                         std::span<const std::uint16_t> plain,
                                         std::uint64_t* last_steps, std::uint16_t* symbols,
                                         std::int16_t* changes) {
  std::uint64_t time = time_of(event[-1]);
  for (std::size_t i = 0; i < count; ++i, ++event) {
    const std::size_t slot = std::size_t{event->name} * 16 + static_cast<std::size_t>(event->kind);
    if (slot >= plain.size()) return i;
    const std::size_t index = plain[slot];
    const std::uint64_t step = time_of(*event) - time;
    const std::uint64_t change = step - last_steps[index];
    if (index == 0 || is_wide(change)) return i;
    time += step;
    last_steps[index] = step;
    symbols[i] = index;
    changes[i] = static_cast<std::int16_t>(change);
  }
  return count;
}

// It tests eight events at once, and takes only whole eights.
[[gnu::noinline]] std::size_t take_counting(const Event* event, std::size_t count,
                                            std::uint64_t last_step, std::int16_t* changes) {
  const auto name_and_kind = [](const Event& of) {
    static_assert(offsetof(Event, kind) == offsetof(Event, name) + 4 &&
                  sizeof(Event) == offsetof(Event, name) + 8);
    std::uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const char*>(&of) + offsetof(Event, name), sizeof bits);
    return bits;
  };
  constexpr std::uint64_t kNoPadding = (std::uint64_t{1} << 40) - 1;
  std::uint64_t expected = name_and_kind(event[-1]) & kNoPadding;
  std::uint64_t time = time_of(event[-1]);
  std::size_t done = 0;
  for (; done + 8 <= count; done += 8, event += 8) {
    std::uint64_t surprises = 0;
    std::uint64_t steps = last_step;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      const std::uint64_t step = time_of(event[i]) - time;
      changes[done + i] = static_cast<std::int16_t>(step - last_step);
      surprises |= name_and_kind(event[i]) ^ ++expected;
      steps |= step;
      time = time_of(event[i]);
      last_step = step;
    }
    // No change between steps of 15 bits is wide.
    if ((surprises & kNoPadding) != 0 || steps > INT16_MAX) break;
  }
  return done;
}

template <class Item, class ToByte>
void fill_plane(ByteWriter& plane, std::span<Item> items, ToByte to_byte) {
  plane.advance_to(
      std::transform(items.begin(), items.end(), plane.room(items.size()),
                     [&](Item item) { return static_cast<std::uint8_t>(to_byte(item)); }));
}

}  // namespace

bool BlockEncoder::full() const {
  return events_ >= kEventsWanted || runs_ >= kMaxBlockRuns / 4 ||
         columns_[column::symbols].view().size() >= (128 << 10);
}

void BlockEncoder::add(const Run& run) {
  add_run_header(run);
  if (!run.events.empty()) add_events(run.events);
  ++runs_;
  events_ += run.events.size();
}

void BlockEncoder::add_run_header(const Run& run) {
  ByteWriter& extra = columns_[column::run_extra];
  unsigned flags = run.last ? run_flag::last : 0;
  if (run.track.launch != previous_.track.launch || run.flow != previous_.flow) {
    flags |= run_flag::launch;
    extra.signed_number(run.track.launch - previous_.track.launch);
    extra.signed_number(run.flow - previous_.flow);
  }
  if (run.track.lane != 0) {
    flags |= run_flag::lane;
    extra.number(run.track.lane);
  }
  if (run.dropped != 0) {
    flags |= run_flag::dropped;
    extra.number(run.dropped);
  }
  if (!run.events.empty()) {
    const auto start = static_cast<std::uint64_t>(run.events.front().time_ns);
    columns_[column::run_start].signed_number(start - previous_.start);
    previous_.start = start;
  }
  if (run.stall_ns > 0) {
    flags |= run_flag::stall;
    extra.signed_number(run.stall_at_ns - previous_.start).number(run.stall_ns);
    first_ns_ = std::min(first_ns_, run.stall_at_ns);
    last_ns_ = std::max(last_ns_, bounded_time(run.stall_at_ns) + bounded_time(run.stall_ns));
  }
  columns_[column::run_flags].number(flags);
  columns_[column::run_length].number(run.events.size());
  columns_[column::run_block].signed_number(run.track.block - previous_.track.block);
  columns_[column::run_warp].number(run.track.warp);
  columns_[column::run_sm].number(run.sm);
  previous_.track = run.track;
  previous_.flow = run.flow;
}

std::uint32_t BlockEncoder::add_symbol(const Event& event) {
  const bool numeric = (event.name & kNumericId) != 0;
  const std::string* text = numeric ? nullptr : lookup_(event.name);
  // An index without a name is kept as a number.
  const std::size_t slot = slot_of(text ? event : Event{.name = kNumericId, .kind = event.kind});
  if (slot >= symbol_in_slot_.size()) symbol_in_slot_.resize(slot + 1);
  if (symbol_in_slot_[slot] == 0) {
    symbols_.push_back({.slot = static_cast<std::uint32_t>(slot)});
    last_steps_.push_back(0);
    symbol_in_slot_[slot] = symbols_.size();
    columns_[column::symbols].number(slot);
    if (text) columns_[column::symbols].text(*text);
    if (text && !has_value(event.kind)) {
      plain_in_slot_.resize(std::max(plain_in_slot_.size(), slot - 15));
      plain_in_slot_[slot - 16] = symbols_.size();
    }
  }
  return symbol_in_slot_[slot];
}

struct BlockEncoder::Cursor {
  const Event* event;
  const Event* end;
  std::uint16_t* symbol;
  std::int16_t* change;

  void skip(std::size_t count) {
    event += count;
    symbol += count;
    change += count;
  }
};

// The writer's speed is that of two short loops for the common cases. Each takes events while it
// can, and leaves the next one to `add_any`.
void BlockEncoder::add_events(std::span<const Event> events) {
  if (events_ + events.size() > event_symbols_.size()) {
    event_symbols_.resize(2 * (events_ + events.size()));
    step_changes_.resize(event_symbols_.size());
  }
  Cursor at{events.data(), events.data() + events.size(), &event_symbols_[events_],
            &step_changes_[steps_]};
  add_any(at, true);
  while (at.event != at.end) {
    if ((at.event->name & kNumericId) == 0) {
      add_plain(at);
    } else if (at.end - at.event >= 8 && at.event[7].name == at.event[-1].name + 8 &&
               (at.event[-1].name & kNumericId) != 0 && !has_value(at.event->kind)) {
      add_counting(at);
    }
    if (at.event != at.end) add_any(at, false);
  }
  steps_ += events.size() - 1;
  first_ns_ = std::min(first_ns_, events.front().time_ns);
  last_ns_ = std::max(last_ns_, events.back().time_ns);
}

[[gnu::always_inline]] inline void BlockEncoder::add_any(Cursor& at, bool first) {
  const Event& event = *at.event++;
  const std::size_t slot = slot_of(event);
  std::uint32_t index = slot < symbol_in_slot_.size() ? symbol_in_slot_[slot] : 0;
  if (index == 0) index = add_symbol(event);
  *at.symbol++ = index;
  if (!first) {
    const std::uint64_t step = time_of(event) - time_of(at.event[-2]);
    const std::uint64_t change = step - std::exchange(last_steps_[index], step);
    if (is_wide(change)) columns_[column::step_wide].signed_number(change);
    *at.change++ = is_wide(change) ? INT16_MIN : static_cast<std::int16_t>(change);
  }
  Symbol& symbol = symbols_[index - 1];
  if (symbol.slot < 16) {
    const std::uint64_t id = event.name & ~kNumericId;
    columns_[column::id].signed_number(id - std::exchange(previous_.id, id));
  }
  if (has_value(event.kind)) {
    columns_[column::value].signed_number(event.value - std::exchange(symbol.value, event.value));
    last_ns_ = std::max(last_ns_, end_of(event));
  }
}

// Known names without values.
[[gnu::always_inline]] inline void BlockEncoder::add_plain(Cursor& at) {
  at.skip(take_plain(at.event, at.end - at.event, plain_in_slot_, last_steps_.data(), at.symbol,
                     at.change));
}

// Numeric ids of one kind, each 1 above the one before.
[[gnu::always_inline]] inline void BlockEncoder::add_counting(Cursor& at) {
  const std::uint16_t index = at.symbol[-1];
  const std::size_t most = std::min<std::size_t>(at.end - at.event, UINT32_MAX - at.event[-1].name);
  const std::size_t count = take_counting(at.event, most, last_steps_[index], at.change);
  if (count == 0) return;
  std::fill_n(at.symbol, count, index);
  ByteWriter& ids = columns_[column::id];
  ids.advance_to(std::fill_n(ids.room(count), count, static_cast<std::uint8_t>(zigzag(1))));
  previous_.id += count;
  at.skip(count);
  last_steps_[index] = time_of(at.event[-1]) - time_of(at.event[-2]);
}

void BlockEncoder::split_symbols() {
  const std::span symbols(event_symbols_.data(), events_);
  fill_plane(columns_[column::symbol_low], symbols, [](std::uint16_t s) { return s - 1; });
  if (symbols_.size() <= 256) return;
  fill_plane(columns_[column::symbol_high], symbols, [](std::uint16_t s) { return (s - 1) >> 8; });
}

// A high plane that is nearly all zeros costs as much time as any, so its few codes go in a list.
void BlockEncoder::split_steps() {
  const std::span changes(step_changes_.data(), steps_);
  static_assert(kEventsWanted + kMaxPiece <= UINT16_MAX);
  std::uint16_t rare = 0;
  for (const std::int16_t change : changes) rare += code_of(change) >= kRareStep ? 1 : 0;
  ByteWriter& low = columns_[column::step_low];
  if (rare > steps_ / 12) {
    fill_plane(low, changes, [](std::int16_t change) { return code_of(change); });
    fill_plane(columns_[column::step_high], changes,
               [](std::int16_t change) { return code_of(change) >> 8; });
    return;
  }
  fill_plane(low, changes, [](std::int16_t change) {
    return std::min<std::uint16_t>(code_of(change), kRareStep);
  });
  const std::string_view plane = low.view();
  constexpr auto kMark = static_cast<char>(kRareStep);
  for (std::size_t at = plane.find(kMark); at != std::string_view::npos;
       at = plane.find(kMark, at + 1)) {
    columns_[column::step_rare].number(code_of(changes[at]));
  }
}

std::string_view BlockEncoder::finish(BlockHeader& header, const Source& source,
                                      BlockPacker& packer, bool hurried) {
  header.type = BlockType::events;
  header.events = events_;
  if (first_ns_ <= last_ns_) {
    header.flags |= kHasTimes;
    header.first_ns = first_ns_;
    header.last_ns = last_ns_;
  }
  put_source(columns_[column::source], source, false);
  split_symbols();
  split_steps();

  ByteWriter sizes;
  sizes.number(column::count);
  for (const ByteWriter& bytes : columns_) sizes.number(bytes.view().size());
  std::array<BlockPacker::Part, column::count + 1> parts{{{sizes.view()}}};
  for (std::size_t i = 0; i < column::count; ++i) {
    parts[i + 1] = {columns_[i].view(), effort_for(i, hurried)};
  }
  const std::string_view block = packer.pack(header, parts);

  for (ByteWriter& bytes : columns_) bytes.clear();
  for (const Symbol& symbol : symbols_) {
    symbol_in_slot_[symbol.slot] = 0;
    if (symbol.slot - 16 < plain_in_slot_.size()) plain_in_slot_[symbol.slot - 16] = 0;
  }
  last_steps_.resize(1);
  symbols_.clear();
  runs_ = events_ = steps_ = 0;
  first_ns_ = INT64_MAX;
  last_ns_ = INT64_MIN;
  previous_ = {};
  return block;
}

}  // namespace accelscope::trace
