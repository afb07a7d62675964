#include "recording/producers/kernel/pool_shape.hpp"

#include <algorithm>
#include <bit>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "ptx/sheet_layout.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr u64 kSmallestChunk = u64{2} * kMarginBytes;
static_assert(ptx::SheetLayout::kMostRowBytes <= kSmallestChunk);
constexpr u64 kLargestChunk = 8192;

}  // namespace

u32 PoolShape::tickets() const { return std::bit_ceil(chunks); }
u64 PoolShape::supply_bytes() const { return u64{kSupplyHeaderWords + tickets()} * sizeof(u64); }
u64 PoolShape::witness_bytes() const { return u64{kLaunchSlots} * logs.home() * sizeof(u32); }

PoolShape shape_for(const SessionOptions& options, LogCounts logs, u64 default_bytes) {
  const u64 least = kSmallestChunk * (logs.all() + logs.all() / 4 + 2);
  if (options.pool_bytes != 0 && options.pool_bytes < least) {
    fail(ErrorCode::bad_input,
         "session options: pool_bytes must be at least {} ({}) on this device", least,
         format_bytes(least));
  }
  u64 bytes = options.pool_bytes;
  if (bytes == 0 && options.ring_bytes != SessionOptions().ring_bytes)
    bytes = u64{options.ring_bytes} * logs.home();
  bytes = std::max(bytes != 0 ? bytes : default_bytes, least);
  const u64 chunk =
      std::clamp(std::bit_floor(bytes / 3 / logs.all()), kSmallestChunk, kLargestChunk);
  return {logs, static_cast<u32>(chunk), static_cast<u32>(bytes / chunk)};
}

}  // namespace accelscope::recording
