#include "recording/options.hpp"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "core/fail.hpp"

namespace accelscope::recording {
using namespace protocol;

static_assert(offsetof(Control, warp_mask) == kWarpMaskWord * sizeof(u32) &&
              offsetof(Control, whole_grid) == kWholeGridWord * sizeof(u32));

constexpr u32 kMostDrainThreads = 256;

void validate(const SessionOptions& options) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(ErrorCode::bad_input, "session options: {}", rule);
  };
  require(std::has_single_bit(options.ring_bytes) && options.ring_bytes >= 4096 &&
              options.ring_bytes <= 4 << 20,
          "ring_bytes must be a power of two from 4 KiB to 4 MiB");
  require(options.batch_words >= 1 && options.batch_words <= kMaxBatch,
          "batch_words must be from 1 to 640");
  require(!(options.bursts && options.flush_each_event),
          "bursts hold events back, so they exclude flush_each_event");
  require(options.keep_last.count() == 0 || options.path.empty(),
          "with keep_last, give the path to save()");
  require(options.keep_last.count() >= 0, "keep_last must not be negative");
  require(options.warp_mask != 0, "warp_mask selects no warp");
  require(options.block_count != 0, "block_count selects no block");
  require(options.block_stride != 0, "block_stride must be at least 1");
  require(options.timeout.count() >= 0, "timeout must not be negative");
  require(options.drain_threads <= kMostDrainThreads, "drain_threads must be at most 256");
}

Control settings_from(const SessionOptions& options) {
  Control settings{};
  settings.recording = kVersion;
  settings.warp_mask = options.warp_mask;
  settings.first_block = options.first_block;
  settings.block_count = std::min<u64>(options.block_count, ~u64{0} - options.first_block);
  settings.block_stride = options.block_stride;
  settings.whole_grid = settings.block_count == ~u64{0} && settings.block_stride == 1 ? ~0U : 0;
  // The largest packet must fit in the ring.
  const u32 room = options.ring_bytes / sizeof(u64) - kHeaderWords - kMaxExcess;
  settings.batch = options.flush_each_event ? 0 : std::min(options.batch_words, room);
  settings.timeout = waits_for_ever(options)
                         ? kWaitForever
                         : std::chrono::nanoseconds(options.timeout).count() >> kTickShift;
  return settings;
}

u32 drain_threads_for(const SessionOptions& options) {
  if (options.drain_threads != 0) return options.drain_threads;
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 2;
  return std::clamp(cpus * 3 / 4, 1, 12);
}

}  // namespace accelscope::recording
