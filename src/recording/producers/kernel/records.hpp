#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "accelscope/events.hpp"
#include "recording/producers/kernel/packet.hpp"

namespace accelscope::recording {

static_assert(protocol::kEnd == static_cast<unsigned>(EventKind::end) &&
              protocol::kAsyncBegin == static_cast<unsigned>(EventKind::async_begin) &&
              protocol::kGauge == static_cast<unsigned>(EventKind::gauge) &&
              protocol::kAddressValue == static_cast<unsigned>(EventKind::address_value));

/// Decodes records into `events`, and returns how many there are: two at most for each. Times never
/// step back.
template <class TimeOf, class NameOf>
std::size_t decode_records(std::span<const protocol::u64> records, const TimeOf& time_of,
                           const NameOf& name_of, Event* events) {
  using namespace protocol;
  std::size_t count = 0;
  std::int64_t time = INT64_MIN;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const u32 tag = tag_of(records[i]);
    time = std::max(time, time_of(records[i]));
    std::uint32_t name =
        (tag & kNamed) != 0 ? name_of(tag & kIdMask) : (tag & kIdMask) | kNumericId;
    const auto kind =
        static_cast<EventKind>(std::min<u32>(tag >> kKindShift & kKindMask, kAddressValue));
    if (is_lap(records[i])) events[count++] = {time, 0, name, EventKind::end};
    u64 value = 0;
    if ((tag & kExtended) != 0 && i + 1 < records.size()) {
      value = records[++i] | ((tag & kValueTop) != 0 ? kLapBit : 0);
      if (!has_value(kind)) name = static_cast<u32>(std::exchange(value, 0)) | kNumericId;
    }
    events[count++] = {time, value, name, kind};
  }
  return count;
}

}  // namespace accelscope::recording
