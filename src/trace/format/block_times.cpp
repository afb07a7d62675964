#include "trace/format/block_times.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kSlowestKept = 10;

}  // namespace

[[gnu::always_inline]] inline SlowestBlocks::Set& SlowestBlocks::set_of(const Place& place) {
  const std::uint64_t first = hash_of(place.launch + (std::uint64_t{place.source} << 44));
  return sets_[(first + place.block) & (sets_.size() - 1)];
}

void SlowestBlocks::grow() {
  for (const auto& [newer, older] : std::exchange(sets_, std::vector<Set>(2 * sets_.size()))) {
    for (const Block* block : {&older, &newer}) {
      if (block->extent.empty()) continue;
      Set& set = set_of(block->place);
      set[1] = std::exchange(set[0], *block);
    }
  }
}

void SlowestBlocks::add(const Track& track, std::uint32_t sm, std::int64_t start,
                        std::int64_t end) {
  const Place place = block_of(track);
  auto& [newer, older] = set_of(place);
  if (newer.place != place || newer.extent.empty()) {
    if (older.place != place || older.extent.empty()) {
      if (sets_.size() < kMaxSets && !older.extent.empty()) [[unlikely]] {
        grow();
        return add(track, sm, start, end);
      }
      if (older.extent.length() > least_slow_ns_) retire(older);
      older = newer;
      newer = {place, {start, end}, sm};
      return;
    }
    std::swap(newer, older);
  }
  newer.extent.add(start, end);
}

void SlowestBlocks::retire(const Block& block) {
  if (block.extent.empty() || block.extent.length() <= least_slow_ns_) return;
  const auto same = std::find_if(slowest_.begin(), slowest_.end(),
                                 [&](const Block& other) { return other.place == block.place; });
  if (same != slowest_.end()) {
    same->extent.add(block.extent.start_ns, block.extent.end_ns);
  } else {
    if (slowest_.size() == kSlowestKept) slowest_.pop_back();
    slowest_.push_back(block);
  }
  std::sort(slowest_.begin(), slowest_.end(), [](const Block& a, const Block& b) {
    return std::pair(b.extent.length(), a.place) < std::pair(a.extent.length(), b.place);
  });
  if (slowest_.size() == kSlowestKept) least_slow_ns_ = slowest_.back().extent.length();
}

std::vector<BlockStats> SlowestBlocks::finish(Launches& launches, std::int64_t trace_start_ns) {
  for (const auto& set : sets_) {
    for (const Block& block : set) retire(block);
  }
  std::vector<BlockStats> result;
  for (const auto& [place, extent, sm] : slowest_) {
    if (const Launch* launch = launches.of({.launch = place.launch, .source = place.source})) {
      result.push_back({launches.number(*launch), place.block, sm, extent.start_ns - trace_start_ns,
                        extent.length()});
    }
  }
  return result;
}

Overlap OverlapMeter::finish() {
  Overlap overlap;
  for (auto& [place, edges] : edges_) {
    std::sort(edges.begin(), edges.end(),
              [](const Edge& a, const Edge& b) { return a.time_ns < b.time_ns; });
    std::array<std::int64_t, 2> open{};
    std::int64_t since = 0;
    for (const Edge& edge : edges) {
      const std::int64_t length = edge.time_ns - std::exchange(since, edge.time_ns);
      if (open[0] > 0) overlap.first_ns += length;
      if (open[1] > 0) overlap.second_ns += length;
      if (open[0] > 0 && open[1] > 0) overlap.both_ns += length;
      open[edge.which] += edge.change;
    }
  }
  return overlap;
}

}  // namespace accelscope::trace
