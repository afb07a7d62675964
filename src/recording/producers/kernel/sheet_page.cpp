#include "recording/producers/kernel/sheet_page.hpp"

#include <cstring>

#include "accelscope/detail/cpu_warp.hpp"
#include "recording/producers/kernel/records.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

u64 event_of(u64 cycles, Kind kind, std::size_t name, u32 flags = 0) {
  return warp::stamp(cycles, kListed | flags | kind << kKindShift | static_cast<u32>(name));
}

bool has_arrived(const u64* anchor) { return anchor[0] != 0 && anchor[1] != 0; }

}  // namespace

// Each row is spelt out as the segment that a log would hold.
void SheetPage::read(LogReader& reader, const u64* words) {
  const std::size_t row_words = heading_.layout.row_bytes() / sizeof(u64);
  std::vector<u64> segment;
  for (u32 number = 0; number < is_read_.size(); ++number) {
    const u64* row = words + number * row_words;
    if (is_read_[number] || !has_arrived(row + SheetLayout::kStartAt / 8)) continue;
    start_segment(first_row_ + number, row, segment);
    const bool has_ended = end_segment(row, segment);
    if (!has_ended && running_.contains(number)) continue;
    segment.resize(segment.size() + kMarginBytes / sizeof(u64));

    auto earlier = running_.extract(number);
    LogPlace place = earlier ? std::move(earlier.mapped()) : LogPlace{.names = &heading_.names};
    reader.read(place, segment, true);
    if (has_ended) {
      is_read_[number] = true;
      --unread_;
    } else {
      running_.emplace(number, std::move(place));
    }
  }
}

void SheetPage::start_segment(u64 row_number, const u64* row, std::vector<u64>& segment) const {
  const u64* start = row + SheetLayout::kStartAt / 8;
  const u64 thread = row_number % heading_.warps_in_block * 32;
  segment = {warp::stamp(start[0], kOpen << kKindShift), start[1],
             kPresent | thread << kThreadShift | row_number / heading_.warps_in_block,
             kPresent | heading_.grid.value_or(0) << 32, event_of(start[0], kBegin, 0)};
}

// Adds nothing unless the whole row has arrived.
bool SheetPage::end_segment(const u64* row, std::vector<u64>& segment) const {
  const SheetLayout& layout = heading_.layout;
  const auto sum_of = [&](std::size_t wait) {
    u32 sum = 0;
    std::memcpy(&sum, reinterpret_cast<const char*>(row) + layout.wait_at(wait), sizeof sum);
    return sum;
  };
  const u64* end = row + SheetLayout::kEndAt / 8;
  if (!has_arrived(end)) return false;
  for (std::size_t wait = 0; wait < layout.waits.size(); ++wait) {
    if (sum_of(wait) == 0) return false;
  }

  const std::ptrdiff_t first_role = std::ssize(segment);
  for (std::size_t role = 0; role < layout.roles.size(); ++role) {
    if (const u64 cycles = row[SheetLayout::role_at(role) / 8])
      segment.push_back(event_of(cycles, kRole, 1 + role));
  }
  std::ranges::sort(segment.begin() + first_role, segment.end(), {}, [&](u64 record) {
    return (cycles_of(record) - row[SheetLayout::kStartAt / 8]) & kCycleMask;
  });
  segment.push_back(event_of(end[0], kEnd, 0));
  for (std::size_t wait = 0; wait < layout.waits.size(); ++wait) {
    if (sum_of(wait) == SheetLayout::kNoWait) continue;
    segment.push_back(event_of(end[0], kCycles, 1 + layout.roles.size() + wait, kExtended));
    segment.push_back(kPresent | u64{sum_of(wait) - SheetLayout::kNoWait} << ptx::kSumShift);
  }
  segment.insert(segment.end(), {warp::stamp(end[0], kLastClose << kKindShift), end[1]});
  return true;
}

}  // namespace accelscope::recording
