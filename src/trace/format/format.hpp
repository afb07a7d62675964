#pragma once

// The layout of a trace file. docs/trace-format.md describes it in words.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "accelscope/trace.hpp"
#include "trace/format/bytes.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace accelscope::trace {

static_assert(std::endian::native == std::endian::little, "headers are copied as they lie");

constexpr std::uint32_t kFormatVersion = 2;
constexpr std::string_view kFileMagic = "\211ASCOPE\n";
constexpr std::string_view kBlockMagic = "\211BLK";
constexpr std::size_t kFileHeaderSize = 16;

constexpr std::size_t kMaxBlockBytes = 16 << 20;
constexpr std::uint32_t kMaxBlockEvents = 1 << 17;
constexpr std::uint32_t kMaxBlockRuns = 1 << 16;
constexpr std::uint32_t kMaxNames = 1 << 20;
constexpr std::string_view kTooManyNames = "(too many names)";
constexpr std::size_t kMaxNameBytes = 4096;
constexpr std::size_t kMaxDeviceJsonBytes = 1 << 20;
constexpr std::uint32_t kMaxSources = 1 << 16;

/// Readers hold times within 73 years of zero, so that sums and differences cannot overflow.
constexpr std::int64_t kMaxTime = (std::int64_t{1} << 61) - 1;
constexpr std::int64_t bounded_time(std::int64_t time) {
  return std::clamp(time, -kMaxTime, kMaxTime);
}

/// Only a span ends later than it begins.
constexpr std::int64_t end_of(const Event& event) {
  if (event.kind != EventKind::span) return event.time_ns;
  return bounded_time(bounded_time(event.time_ns) + std::min<std::uint64_t>(event.value, kMaxTime));
}

enum class BlockType : std::uint16_t { records = 1, events = 2, end = 3, launch_index = 4 };
constexpr std::uint16_t kHasSync = 1;
constexpr std::uint16_t kHasTimes = 2;

struct BlockHeader {
  std::array<char, 4> magic{};
  BlockType type = BlockType::records;
  std::uint16_t flags = 0;
  std::uint32_t stored_size = 0;
  std::uint32_t raw_size = 0;
  std::uint32_t source = 0;
  std::uint32_t stream = 0;
  std::uint32_t sequence = 0;
  std::uint32_t events = 0;
  std::int64_t first_ns = 0;
  std::int64_t last_ns = 0;
  std::int64_t sync_source_ns = 0;
  std::int64_t sync_host_ns = 0;
  std::int64_t sync_error_ns = 0;
  std::uint64_t payload_hash = 0;
  std::uint64_t header_hash = 0;
};
static_assert(sizeof(BlockHeader) == 88);

enum class RecordType : std::uint8_t {
  origin = 1,
  source = 2,
  clock_sync = 3,
  dropped = 4,
  warning = 5,
  track_label = 6,
  incomplete = 7,
  lost_time = 8,
  text = 9,
  frame = 10,
  details = 11,
};

/// The columns of an event block, in the order stored.
namespace column {
enum : std::uint8_t {
  source,
  symbols,
  run_flags,
  run_length,
  run_block,
  run_warp,
  run_sm,
  run_start,
  run_extra,
  symbol_low,
  symbol_high,
  step_low,
  step_high,
  step_wide,
  id,
  value,
  step_rare,
  count
};
}  // namespace column

namespace run_flag {
enum : std::uint8_t { last = 1, launch = 2, lane = 4, dropped = 8, stall = 16 };
}  // namespace run_flag

/// In the step planes: the real number is in the wide column.
constexpr std::uint64_t kWideStep = 0xFFFF;
/// In a low plane that has no high one: the 16-bit code is in the rare column.
constexpr std::uint8_t kRareStep = 0xFF;

[[nodiscard]] std::uint64_t checksum(std::string_view bytes);
[[nodiscard]] std::string file_header(std::uint32_t version = kFormatVersion);
[[nodiscard]] bool is_intact(const BlockHeader& header);

void put_source(ByteWriter& to, const Source& source, bool with_device);
[[nodiscard]] Source get_source(ByteReader& from);

class BlockPacker {
 public:
  enum class Effort {
    full,
    entropy,  ///< For bytes with few repeats, where looking hard for them wastes time.
    least,    ///< Only long repeats are found.
  };
  struct Part {
    std::string_view bytes;
    Effort effort = Effort::full;
  };

  BlockPacker();
  /// The whole block, valid until the next call, or empty if compression failed.
  /// Each part is compressed by itself, so that it gets entropy tables of its own.
  /// `packed` frames follow as they are; the header comes with their unpacked size.
  [[nodiscard]] std::string_view pack(BlockHeader header, std::span<const Part> parts,
                                      std::string_view packed = {});

 private:
  std::shared_ptr<ZSTD_CCtx_s> context_;
  std::string block_;
};

class BlockUnpacker {
 public:
  BlockUnpacker();
  /// The payload, valid until the next call. Throws Malformed.
  [[nodiscard]] std::string_view unpack(const BlockHeader& header, std::string_view stored);
  /// The same for the first frame alone, which it takes off `stored`.
  [[nodiscard]] std::string_view unpack_frame(std::string_view& stored);

 private:
  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::string raw_;
};

}  // namespace accelscope::trace
