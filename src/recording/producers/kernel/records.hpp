#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "accelscope/detail/protocol.hpp"
#include "accelscope/events.hpp"

namespace accelscope::recording {

static_assert(protocol::kEnd == static_cast<unsigned>(EventKind::end) &&
              protocol::kAsyncBegin == static_cast<unsigned>(EventKind::async_begin) &&
              protocol::kGauge == static_cast<unsigned>(EventKind::gauge) &&
              protocol::kAddressValue == static_cast<unsigned>(EventKind::address_value));

[[nodiscard]] inline protocol::u32 tag_of(protocol::u64 record) {
  return static_cast<protocol::u32>(record >> 32) & ((1U << protocol::kTagBits) - 1);
}
[[nodiscard]] inline protocol::u32 kind_of(protocol::u64 record) {
  return tag_of(record) >> protocol::kKindShift & protocol::kKindMask;
}
[[nodiscard]] inline protocol::u64 cycles_of(protocol::u64 record) {
  return record >> (32 + protocol::kTagBits) << 32 | static_cast<protocol::u32>(record);
}

/// Decodes records into `events`, and returns how many there are. Times never step back from
/// `time`. `name_of` takes a tag that has no number.
template <class TimeOf, class NameOf>
std::size_t decode_records(std::span<const protocol::u64> records, std::int64_t time,
                           const TimeOf& time_of, const NameOf& name_of, Event* events) {
  using namespace protocol;
  std::size_t count = 0;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const u32 tag = tag_of(records[i]);
    time = std::max(time, time_of(cycles_of(records[i])));
    u32 name = (tag & kEventMask) == kNumbered ? (tag & kIdMask) | kNumericId : name_of(tag);
    const auto kind = static_cast<EventKind>(std::min<u32>(kind_of(records[i]), kRole));
    u64 value = 0;
    if ((tag & kExtended) != 0 && i + 1 < records.size()) {
      value = (records[++i] & ~kPresent) | ((tag & kValueTop) != 0 ? kPresent : 0);
      if (!has_value(kind)) name = static_cast<u32>(std::exchange(value, 0)) | kNumericId;
    }
    events[count++] = {time, value, name, kind};
  }
  return count;
}

}  // namespace accelscope::recording
