#pragma once

#include <array>
#include <cstdint>

// The memory that OpenCL kernels share with the host. recorder.cl has the same layout.
namespace accelscope::recording::cl {

struct Packet {
  std::uint32_t ticket;
  std::uint32_t words;
  std::uint32_t warp_and_last;
  std::uint32_t dropped;
  std::uint64_t launch;
  std::uint64_t block;
  std::uint64_t start;
  std::array<unsigned long long, 27> records;
};

/// The packets follow it.
struct Ring {
  std::uint32_t head;
  std::uint32_t dropped_low;
  std::uint32_t dropped_high;
  std::uint32_t gave_up_at;
  std::array<std::uint32_t, 12> unused;
  std::uint32_t tail;
  std::uint32_t capacity;
  std::uint32_t warp_mask;
  std::uint32_t block_stride;
  std::uint64_t first_block;
  std::uint64_t block_count;
  std::uint64_t timeout;
  std::uint64_t batch;
  std::array<std::uint64_t, 18> unused_too;
};

static_assert(sizeof(Packet) == 256 && sizeof(Ring) == 256);

}  // namespace accelscope::recording::cl
