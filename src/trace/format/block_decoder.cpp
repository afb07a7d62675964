#include "trace/format/block_decoder.hpp"

namespace accelscope::trace {
namespace {

[[gnu::always_inline]] inline const std::uint8_t* take_plane(ByteReader& from, std::size_t size) {
  return reinterpret_cast<const std::uint8_t*>(from.raw(size).data());
}

}  // namespace

void BlockDecoder::decode(const BlockHeader& header, std::string_view payload,
                          const ClockMap& clock) {
  ByteReader bytes(payload);
  const std::vector<std::uint64_t> sizes = read_column_sizes(bytes);
  require(header.events <= kMaxBlockEvents);
  for (std::size_t i = 0; i < column::count; ++i) columns_[i] = ByteReader(bytes.raw(sizes[i]));

  require(header.events <= columns_[column::symbol_low].left());
  std::tie(source_, flow_shift_) = read_source_column(columns_[column::source]);
  read_symbols(columns_[column::symbols], symbols_);
  events_.resize(std::max<std::size_t>(events_.size(), header.events));
  const bool step_high = columns_[column::step_high].left() != 0;
  if (symbols_.size() > 256) {
    step_high ? read_runs<true, true>(header, clock) : read_runs<true, false>(header, clock);
  } else {
    step_high ? read_runs<false, true>(header, clock) : read_runs<false, false>(header, clock);
  }
  clock.to_host(std::span(events_).first(header.events));
}

std::vector<std::uint64_t> read_column_sizes(ByteReader& from) {
  std::vector<std::uint64_t> sizes(from.number_below(256));
  require(sizes.size() >= column::count);
  for (std::uint64_t& size : sizes) size = from.number();
  return sizes;
}

std::pair<Source, std::uint64_t> read_source_column(ByteReader from) {
  Source source = get_source(from);
  return {std::move(source), from.left() != 0 ? from.number() : 0};
}

void read_symbols(ByteReader from, std::vector<BlockDecoder::Symbol>& symbols) {
  symbols.clear();
  while (from.left() != 0) {
    const std::uint64_t slot = from.number_below((kMaxNames + 1) * 16);
    require(symbols.size() < 65536);
    BlockDecoder::Symbol& symbol = symbols.emplace_back();
    symbol.kind = static_cast<EventKind>(slot % 16);
    symbol.name = slot < 16 ? kNumericId : static_cast<std::uint32_t>(slot / 16 - 1);
    if (slot >= 16) symbol.text = from.raw(from.number_below(kMaxNameBytes + 1));
  }
}

template <bool kManySymbols, bool kStepHigh>
void BlockDecoder::read_runs(const BlockHeader& header, const ClockMap& clock) {
  require(columns_[column::run_flags].left() <= kMaxBlockRuns);
  runs_.resize(columns_[column::run_flags].left());
  id_ = 0;
  ByteReader& extra = columns_[column::run_extra];
  std::uint64_t launch = 0;
  std::uint64_t block = 0;
  std::uint64_t flow = 0;
  std::uint64_t start = 0;
  std::size_t used = 0;
  for (Run& run : runs_) {
    const std::uint64_t flags = columns_[column::run_flags].number();
    const std::size_t length = columns_[column::run_length].number_below(header.events - used + 1);
    if ((flags & run_flag::launch) != 0) {
      launch += extra.signed_number();
      flow += extra.signed_number();
    }
    const std::uint16_t lane = (flags & run_flag::lane) != 0 ? extra.number() : 0;
    block += unzigzag(columns_[column::run_block].short_number());
    const std::uint16_t warp = columns_[column::run_warp].number();
    run.track = {launch, block, header.source, warp, lane};
    run.flow = flow != 0 ? flow + flow_shift_ : 0;
    run.sm = columns_[column::run_sm].short_number();
    run.last = (flags & run_flag::last) != 0;
    run.dropped = (flags & run_flag::dropped) != 0 ? extra.number() : 0;
    run.events = {};
    run.stall_at_ns = run.stall_ns = 0;
    if (length != 0) {
      start += unzigzag(columns_[column::run_start].short_number());
      const std::span events(events_.data() + used, length);
      read_events<kManySymbols, kStepHigh>(events, start);
      run.events = events;
      used += length;
    }
    if ((flags & run_flag::stall) != 0) {
      const std::int64_t at = bounded_time(start + extra.signed_number());
      const std::int64_t wait = std::min<std::uint64_t>(extra.number(), kMaxTime);
      run.stall_at_ns = clock.to_host(at);
      run.stall_ns = std::max<std::int64_t>(1, clock.to_host(at + wait) - run.stall_at_ns);
    }
  }
  require(used == header.events);
}

template <bool kManySymbols, bool kStepHigh>
[[gnu::always_inline]] inline void BlockDecoder::read_events(std::span<Event> events,
                                                             std::uint64_t time) {
  const std::size_t count = events.size();
  const std::uint8_t* symbol_low = take_plane(columns_[column::symbol_low], count);
  const std::uint8_t* symbol_high =
      take_plane(columns_[column::symbol_high], kManySymbols ? count : 0);
  const std::uint8_t* step_low = take_plane(columns_[column::step_low], count - 1);
  const std::uint8_t* step_high =
      take_plane(columns_[column::step_high], kStepHigh ? count - 1 : 0);
  const std::span symbols(symbols_);
  const auto symbol_of = [&](std::size_t i) -> Symbol& {
    const std::size_t index = symbol_low[i] | (kManySymbols ? symbol_high[i] << 8 : 0);
    require(index < symbols.size());
    return symbols[index];
  };

  Symbol* symbol = &symbol_of(0);
  for (std::size_t i = 0;; ++i) {
    std::uint32_t name = symbol->name;
    if (name == kNumericId) name |= id_ += columns_[column::id].signed_number();
    if (has_value(symbol->kind)) symbol->value += columns_[column::value].signed_number();
    events[i] = {static_cast<std::int64_t>(time), symbol->value, name, symbol->kind};
    if (i + 1 == count) return;

    symbol = &symbol_of(i + 1);
    std::uint64_t code = step_low[i];
    if (kStepHigh) {
      code |= step_high[i] << 8;
    } else if (code == kRareStep) {
      code = columns_[column::step_rare].number();
    }
    if (code == kWideStep) [[unlikely]] {
      code = columns_[column::step_wide].number();
    }
    time += symbol->step += unzigzag(code);
  }
}

}  // namespace accelscope::trace
