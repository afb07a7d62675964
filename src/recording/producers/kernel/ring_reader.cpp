#include "recording/producers/kernel/ring_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/units.hpp"
#include "recording/producers/kernel/simd.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr auto kStuckAfter = std::chrono::milliseconds(500);

// Strips the expected lap bit. The result has that bit set if any word has not arrived.
u64 copy_singly(const u64* from, u32 count, u64 lap, u64* to) {
  u64 wrong = 0;
  for (u32 i = 0; i < count; ++i)
    wrong |= to[i] = __atomic_load_n(from + i, __ATOMIC_ACQUIRE) ^ lap;
  return wrong & kLapBit;
}

#if ACCELSCOPE_HAS_SIMD_CLONES
// On x86 a vector load reads each aligned word whole, and that is all that the lap bits need.
ACCELSCOPE_SIMD_CLONES u64 copy_words(const u64* from, u32 count, u64 lap, u64* to) {
  using Words = u64 __attribute__((vector_size(32), aligned(8)));
  Words wrong{};
  u32 done = 0;
  for (; done + 4 <= count; done += 4) {
    const Words words = *reinterpret_cast<const volatile Words*>(from + done) ^ lap;
    *reinterpret_cast<Words*>(to + done) = words;
    wrong |= words;
  }
  return ((wrong[0] | wrong[1] | wrong[2] | wrong[3]) & kLapBit) |
         copy_singly(from + done, count - done, lap, to + done);
}
#else
constexpr auto copy_words = copy_singly;
#endif

}  // namespace

RingReader::RingReader(const RingPool& pool, u32 ring)
    : slots_(pool.slots(ring)),
      head_hint_(pool.head_hint(ring)),
      shared_tail_(pool.tail(ring)),
      ring_(ring),
      ring_words_(pool.shape().ring_words),
      lent_(ring >= pool.shape().rings() - pool.shape().lent_rings) {}

bool RingReader::take(PacketBuffer& buffer, Packet& packet) {
  const u32 first = tail_ & (ring_words_ - 1);
  const u64 lap = (tail_ & ring_words_) == 0 ? kLapBit : 0;
  if (copy_singly(slots_ + first, 1, lap, buffer.data()) != 0) return false;
  const auto extent = static_cast<u32>(buffer[0]);
  const u32 used = extent & kSizeMask;
  const auto size = static_cast<u32>(round_up(used, kLineWords));
  if ((extent ^ tail_ << kPositionShift) >> kPositionShift != 0 || used < kHeaderWords ||
      size > std::min<u32>(buffer.size(), ring_words_)) {
    return false;
  }

  // The words come from main memory, so fetch what is announced behind them meanwhile.
  const u32 horizon = std::clamp(announced_words(), size, 2 * size);
  for (u32 i = std::exchange(prefetched_, horizon - size); i < horizon; i += kLineWords) {
    __builtin_prefetch(slots_ + ((first + i) & (ring_words_ - 1)), 0, 2);
  }
  const u32 before_wrap = std::min(size, ring_words_ - first);
  if (copy_words(slots_ + first, before_wrap, lap, buffer.data()) != 0 ||
      copy_words(slots_, size - before_wrap, lap ^ kLapBit, buffer.data() + before_wrap) != 0) {
    return false;
  }
  tail_ = (tail_ + size) & kCursorMask;
  std::memcpy(&packet.header, buffer.data(), sizeof packet.header);
  packet.records = {buffer.data() + kHeaderWords, used - kHeaderWords};
  packet.ring = ring_;
  if (lent_) packet.header.extent &= ~kLastPacket;  // The lane gave the ring back, but goes on.
  return true;
}

bool RingReader::skip_if_stuck(Clock::time_point now) {
  const u32 ahead = announced_words();
  if (ahead == 0) {
    stuck_since_ = {};
    return false;
  }
  if (stuck_since_ == Clock::time_point{} || stuck_tail_ != tail_) {
    stuck_since_ = now;
    stuck_tail_ = tail_;
  }
  if (now - stuck_since_ < kStuckAfter) return false;
  tail_ = (tail_ + ahead) & kCursorMask;
  return true;
}

}  // namespace accelscope::recording
