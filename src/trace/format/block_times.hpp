#pragma once

#include <array>
#include <map>
#include <vector>

#include "trace/analysis/launches.hpp"

namespace accelscope::trace {

/// Finds the longest blocks in bounded memory. Nothing says when a block has ended, so it is
/// taken to have once it stays silent while tens of thousands of others record.
class SlowestBlocks {
 public:
  void add(const Track& track, std::uint32_t sm, std::int64_t start, std::int64_t end);
  /// The longest first. Call it once.
  [[nodiscard]] std::vector<BlockStats> finish(Launches& launches, std::int64_t trace_start_ns);

 private:
  struct Block {
    Place place;
    Extent extent;
    std::uint32_t sm = 0;
  };
  using Set = std::array<Block, 2>;  // The newer first.
  static constexpr std::size_t kMaxSets = 16384;

  [[nodiscard]] Set& set_of(const Place& place);
  void grow();
  void retire(const Block& block);

  std::vector<Set> sets_{1};  // A two-way cache of the recent blocks, which grows before it evicts.
  std::vector<Block> slowest_;
  std::int64_t least_slow_ns_ = -1;  // What a block must exceed to join them.
};

/// Measures how long two scopes are open together. Its memory grows with their number.
class OverlapMeter {
 public:
  void add(const Place& place, std::size_t which, std::int64_t start, std::int64_t end) {
    edges_[place].push_back({start, static_cast<std::uint8_t>(which), 1});
    edges_[place].push_back({end, static_cast<std::uint8_t>(which), -1});
  }
  [[nodiscard]] Overlap finish();

 private:
  struct Edge {
    std::int64_t time_ns;
    std::uint8_t which;
    std::int8_t change;
  };

  std::map<Place, std::vector<Edge>> edges_;
};

}  // namespace accelscope::trace
