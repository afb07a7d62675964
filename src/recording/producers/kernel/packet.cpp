#include "recording/producers/kernel/packet.hpp"

#include "recording/producers/kernel/simd.hpp"

namespace accelscope::recording {
namespace {

ACCELSCOPE_SIMD_CLONES protocol::u64 any_bits(const protocol::u64* words, std::size_t count) {
  protocol::u64 bits = 0;
  for (std::size_t i = 0; i < count; ++i) bits |= words[i];
  return bits;
}

}  // namespace

bool Packet::is_plain() const {
  return (tag_of(any_bits(records.data(), records.size())) &
          (protocol::kExtended | protocol::kAlsoEnds)) == 0;
}

std::size_t Packet::count_events() const {
  if (is_plain()) return records.size();
  std::size_t events = 0;
  for (std::size_t i = 0; i < records.size();) {
    events += protocol::is_lap(records[i]) ? 2 : 1;
    i += (tag_of(records[i]) & protocol::kExtended) != 0 ? 2 : 1;
  }
  return events;
}

}  // namespace accelscope::recording
