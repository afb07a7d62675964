#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "trace/format/clock_map.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {

/// Turns the columns of an event block back into runs. Results last until the next `decode`.
class BlockDecoder {
 public:
  struct Symbol {
    std::uint64_t step = 0;
    std::uint64_t value = 0;
    std::uint32_t name = 0;  ///< kNumericId for all numeric ids.
    EventKind kind = EventKind::instant;
    std::string_view text;
  };

  /// Throws Malformed.
  void decode(const BlockHeader& header, std::string_view payload, const ClockMap& clock);

  [[nodiscard]] std::span<const Run> runs() const { return runs_; }
  [[nodiscard]] std::span<const Symbol> symbols() const { return symbols_; }
  [[nodiscard]] const Source& source() const { return source_; }

 private:
  template <bool kManySymbols, bool kStepHigh>
  void read_runs(const BlockHeader& header, const ClockMap& clock);
  template <bool kManySymbols, bool kStepHigh>
  void read_events(std::span<Event> events, std::uint64_t time);

  std::array<ByteReader, column::count> columns_;
  std::vector<Symbol> symbols_;
  std::vector<Run> runs_;
  std::vector<Event> events_;
  Source source_;
  std::uint64_t flow_shift_ = 0;
  std::uint64_t id_ = 0;
};

// The three parts of a block's head. They throw Malformed.
[[nodiscard]] std::vector<std::uint64_t> read_column_sizes(ByteReader& from);
/// With what is to be added to the block's flows.
[[nodiscard]] std::pair<Source, std::uint64_t> read_source_column(ByteReader from);
void read_symbols(ByteReader from, std::vector<BlockDecoder::Symbol>& symbols);

}  // namespace accelscope::trace
