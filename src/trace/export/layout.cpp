#include "trace/export/layout.hpp"

#include <fmt/core.h>

#include <queue>

#include "trace/analysis/event_text.hpp"
#include "trace/source_facts.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxNamedBlocks = 512;
constexpr std::size_t kLanesTried = 64;

}  // namespace

SourceKind Layout::kind_of(std::uint32_t source) const {
  return reader_.info().sources[source].kind;
}

void Layout::survey(const Run& run) {
  if (kind_of(run.track.source) != SourceKind::kernel) return;
  Block& block = blocks_[block_of(run.track)];
  if (block.extent.empty()) block.sm = run.sm;
  block.extent.add(run);
}

void Layout::arrange() {
  std::vector<std::pair<Place, Block*>> blocks;
  FlatMap<Place, bool> named;
  blocks_.for_each([&](const Place& place, Block& block) {
    blocks.emplace_back(place, &block);
    if (named.size() <= kMaxNamedBlocks) named[{block.sm, place.block, place.source}] = true;
  });
  blocks_share_rows_ = named.size() > kMaxNamedBlocks;
  const auto family = [&](const auto& entry) {
    return std::tuple(entry.first.source, entry.second->sm,
                      blocks_share_rows_ ? 0 : entry.first.block);
  };
  std::sort(blocks.begin(), blocks.end(), [&](const auto& a, const auto& b) {
    return std::pair(family(a), a.second->extent.start_ns) <
           std::pair(family(b), b.second->extent.start_ns);
  });

  using Busy = std::pair<std::int64_t, std::uint32_t>;  // Until when, and which slot.
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (i != 0 && family(blocks[i]) != family(blocks[i - 1])) busy = {};
    Block& block = *blocks[i].second;
    if (!busy.empty() && busy.top().first < block.extent.start_ns) {
      block.slot = busy.top().second;
      busy.pop();
    } else {
      block.slot = slots_.size();
      slots_.push_back({block.sm, blocks_share_rows_ ? busy.size() : blocks[i].first.block});
    }
    busy.emplace(block.extent.end_ns, block.slot);
  }
}

std::uint32_t Layout::group(std::uint32_t source, std::int64_t sm) {
  std::uint32_t& id = groups_[{source, sm}];
  if (id != 0) return id;
  if (sm < 0) {
    canvas_.add_group(id = ++ids_, 0, source_title(reader_.info().sources[source]), source + 1);
  } else {
    const std::uint32_t parent = group(source);
    canvas_.add_group(id = ++ids_, parent, fmt::format("SM {}", sm), sm & 0xFFF);
  }
  return id;
}

Layout::Row& Layout::place(const Track& track) {
  const Block* block = blocks_.find(block_of(track));
  Track key = track;
  if (kind_of(track.source) == SourceKind::device) key.launch = 0;
  if (block) key = {0, block->slot, track.source, track.warp, track.lane};
  Row& row = rows_[key];
  if (row.group != 0) return row;
  row.title = track_title(reader_, track);
  if (!block) {
    row.group = group(track.source);
    row.rank = static_cast<std::int32_t>(track.block & 0x3FFF'FFFF);
    return row;
  }
  const Slot& slot = slots_[block->slot];
  if (blocks_share_rows_) {
    row.title.replace(0, row.title.find(" warp"), fmt::format("slot {}", slot.number));
  }
  const bool has_sm = knows_sms(reader_.info().sources[track.source]);
  row.group = has_sm ? group(track.source, slot.sm) : group(track.source);
  row.rank = static_cast<std::int32_t>((block->slot << 6 | (track.warp & 63)) & 0x3FFF'FFFF);
  return row;
}

std::uint32_t Layout::row(const Track& track) {
  Row& row = place(track);
  if (row.id == 0) {
    canvas_.add_row(row.id = ++ids_, row.group, row.title, row.rank, Canvas::RowKind::slices);
  }
  return row.id;
}

std::uint32_t Layout::free_lane(std::uint32_t group, const std::string& title, std::int32_t rank,
                                Extent time) {
  std::vector<Lane>& lanes = lanes_[{group, title}];
  auto lane = std::find_if(
      lanes.end() - std::min(lanes.size(), kLanesTried), lanes.end(), [&](const Lane& other) {
        return other.used.end_ns <= time.start_ns || other.used.start_ns > time.end_ns;
      });
  if (lane == lanes.end()) {
    canvas_.add_row(++ids_, group, title, rank, Canvas::RowKind::slices);
    lane = lanes.insert(lane, {.id = ids_});
  }
  lane->used.add(time.start_ns, time.end_ns);
  return lane->id;
}

std::uint32_t Layout::span_row(const Track& track, const std::string& title, Extent time) {
  const Row& row = place(track);
  return free_lane(row.group, row.title + ": " + title, row.rank, time);
}

std::uint32_t Layout::source_span_row(std::uint32_t source, const std::string& title, Extent time) {
  return free_lane(group(source), title, -2, time);
}

std::uint32_t Layout::gauge_row(const Track& track, std::uint32_t name) {
  const Row& row = place(track);
  std::uint32_t& id =
      gauges_[{row.group, static_cast<std::uint64_t>(row.rank) << 16 | track.lane, name}];
  if (id != 0) return id;
  const bool memory = kind_of(track.source) == SourceKind::memory;
  const bool plain = is_sampled(kind_of(track.source)) && track.block == 0;
  canvas_.add_row(id = ++ids_, row.group, (plain ? "" : row.title + ": ") + reader_.name(name),
                  row.rank, memory ? Canvas::RowKind::byte_counter : Canvas::RowKind::counter);
  return id;
}

std::uint32_t Layout::counter_row(std::uint32_t source, const std::string& title,
                                  Canvas::RowKind kind) {
  const std::uint32_t parent = group(source);
  canvas_.add_row(++ids_, parent, title, -1, kind);
  return ids_;
}

std::uint32_t Layout::notice_row() {
  if (notices_ == 0) {
    const std::uint32_t parent = ++ids_;
    canvas_.add_group(parent, 0, "accelscope", 0);
    canvas_.add_row(notices_ = ++ids_, parent, "warnings", 0, Canvas::RowKind::slices);
  }
  return notices_;
}

}  // namespace accelscope::trace
