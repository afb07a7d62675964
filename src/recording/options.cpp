#include "recording/options.hpp"

#include <sched.h>

#include <algorithm>
#include <bit>

#include "core/fail.hpp"

namespace accelscope::recording {

constexpr std::uint32_t kMostDrainThreads = 256;

void validate(const SessionOptions& options) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(ErrorCode::bad_input, "session options: {}", rule);
  };
  require(std::has_single_bit(options.ring_bytes) && options.ring_bytes >= 4096 &&
              options.ring_bytes <= 4 << 20,
          "ring_bytes must be a power of two from 4 KiB to 4 MiB");
  require(options.batch_words >= 1 && options.batch_words <= 640,
          "batch_words must be from 1 to 640");
  require(options.keep_last.count() == 0 || options.path.empty(),
          "with keep_last, give the path to save()");
  require(options.keep_last.count() >= 0, "keep_last must not be negative");
  require(options.warp_mask != 0, "warp_mask selects no warp");
  require(options.block_count != 0, "block_count selects no block");
  require(options.block_stride != 0, "block_stride must be at least 1");
  require(options.launch_count != 0, "launch_count selects no launch");
  require(options.launch_stride != 0, "launch_stride must be at least 1");
  require(options.pool_bytes <= std::uint64_t{64} << 30, "pool_bytes must be at most 64 GiB");
  require(options.timeout.count() >= 0, "timeout must not be negative");
  require(options.drain_threads <= kMostDrainThreads, "drain_threads must be at most 256");
}

bool LaunchChoice::takes(std::string_view kernel) {
  if (stride_ == 1 && most_ == SessionOptions().launch_count) return true;
  auto found = counts_.find(kernel);
  if (found == counts_.end()) found = counts_.emplace(kernel, 0).first;
  const std::uint64_t number = found->second++;
  return number % stride_ == 0 && number / stride_ < most_;
}

std::uint32_t drain_threads_for(const SessionOptions& options) {
  if (options.drain_threads != 0) return options.drain_threads;
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 2;
  return std::clamp(cpus - std::max(cpus / 8, 1), 1, 16);
}

}  // namespace accelscope::recording
