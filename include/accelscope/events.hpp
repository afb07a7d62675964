#pragma once

#include <cstdint>
#include <span>

namespace accelscope {

/// The numbers are stored in trace files.
enum class EventKind : std::uint8_t {
  begin = 0,
  end = 1,
  instant = 2,
  async_begin = 3,  ///< `value` is a key. The same name and key in the same block ends it.
  async_end = 4,
  counter = 5,  ///< `value` is a signed amount to add.
  gauge = 6,    ///< `value` is a signed level, such as a queue's depth.
  // Debug values. `value` holds the bits; a float is widened to a double.
  signed_value = 7,
  unsigned_value = 8,
  float_value = 9,
  address_value = 10,
  launch = 11,  ///< On a host thread. `value` is the `Run::flow` of the kernel that it starts.
  role = 12,    ///< Its name says what the warp does from here on, such as "producer".
  /// A whole kernel, copy or call. `value` is its length. `Run::flow` ties a call to its work.
  span = 13,
  /// `value` belongs to the event before it: the bytes of a span, or the count of an allocation.
  amount = 14,
  /// A change in a ledger. The name is the account, and `value` the signed bytes. Without an
  /// `amount`, the count of live allocations changes by 1 in the same direction.
  allocation = 15,
};

[[nodiscard]] constexpr bool has_value(EventKind kind) { return kind > EventKind::instant; }

/// A name is an index into the trace's names or, with this bit set, a numeric id.
constexpr std::uint32_t kNumericId = 0x8000'0000;

struct Event {
  std::int64_t time_ns = 0;
  std::uint64_t value = 0;
  std::uint32_t name = 0;
  EventKind kind = EventKind::instant;

  friend bool operator==(const Event&, const Event&) = default;
};

/// Who recorded: one lane of one warp in one launch, one host thread, or one stream of a device.
struct Track {
  /// Unique within the source, but neither dense nor ordered. On a stream, a kernel's grid id.
  std::uint64_t launch = 0;
  std::uint64_t block = 0;   ///< The linear block index, a host thread's id, or a stream's.
  std::uint32_t source = 0;  ///< An index into the trace's sources.
  std::uint16_t warp = 0;
  std::uint16_t lane = 0;

  friend bool operator==(const Track&, const Track&) = default;
};

/// Consecutive events of one track, in time order. A track's runs come in order too.
struct Run {
  Track track;
  std::span<const Event> events;
  std::uint32_t sm = 0;          ///< Where the run began.
  std::uint64_t flow = 0;        ///< Ties the launch to a host `launch` event, or 0.
  std::uint64_t dropped = 0;     ///< Events of this track lost just before the run.
  std::int64_t stall_at_ns = 0;  ///< When the warp began to wait for the host, after these events.
  std::int64_t stall_ns = 0;     ///< How long it waited, or 0.
  bool last = false;             ///< The track ends here. Tracks that borrow a ring never say so.
};

}  // namespace accelscope
