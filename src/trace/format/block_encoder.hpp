#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "accelscope/events.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {

/// Gathers runs of one source into the columns of an event block.
class BlockEncoder {
 public:
  /// The longest run that `add` takes. It bounds how far a block can overshoot `full`.
  static constexpr std::size_t kMaxPiece = 2048;
  /// Gives a name's text, or null for an index that was never handed out.
  using NameLookup = std::function<const std::string*(std::uint32_t)>;

  explicit BlockEncoder(NameLookup lookup) : lookup_(std::move(lookup)) {}

  void add(const Run& run);
  [[nodiscard]] bool empty() const { return runs_ == 0; }
  [[nodiscard]] bool full() const;

  /// Packs what has gathered and starts afresh. Fills in the header's count and times.
  /// If `hurried`, it gives up some tenths of a byte an event for a third less time.
  [[nodiscard]] std::string_view finish(BlockHeader& header, const Source& source,
                                        BlockPacker& packer, bool hurried);

 private:
  /// One name with one kind. Each predicts its next step and value from its last.
  struct Symbol {
    std::uint64_t value = 0;
    std::uint32_t slot = 0;
  };
  /// Where the loops over a run's events are.
  struct Cursor;

  void add_run_header(const Run& run);
  void add_events(std::span<const Event> events);
  void add_any(Cursor& at, bool first);
  void add_plain(Cursor& at);
  void add_counting(Cursor& at);
  std::uint32_t add_symbol(const Event& event);
  void split_symbols();
  void split_steps();

  NameLookup lookup_;
  std::array<ByteWriter, column::count> columns_;
  std::vector<Symbol> symbols_;
  std::vector<std::uint64_t> last_steps_ = std::vector<std::uint64_t>(1);  // By symbol, plus 1.
  // These hold a symbol plus 1, or 0. The second has only those with a name and no value.
  std::vector<std::uint16_t> symbol_in_slot_ = std::vector<std::uint16_t>(16);
  std::vector<std::uint16_t> plain_in_slot_;
  // What becomes the byte planes.
  std::vector<std::uint16_t> event_symbols_;
  std::vector<std::int16_t> step_changes_;
  std::uint32_t steps_ = 0;
  std::uint32_t runs_ = 0;
  std::uint32_t events_ = 0;
  std::int64_t first_ns_ = INT64_MAX;
  std::int64_t last_ns_ = INT64_MIN;
  struct Previous {
    Track track;
    std::uint64_t flow = 0;
    std::uint64_t start = 0;
    std::uint64_t id = 0;
  } previous_;
};

}  // namespace accelscope::trace
