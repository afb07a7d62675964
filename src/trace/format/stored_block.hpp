#pragma once

#include <functional>
#include <vector>

#include "trace/format/block_decoder.hpp"

namespace accelscope::trace {

/// A block of events with only its head unpacked. That holds all that differs from one file to the
/// next, so the block can move to another without being decoded.
class StoredBlock {
 public:
  /// The new index and text of a name.
  using Rename = std::function<std::pair<std::uint32_t, std::string_view>(std::uint32_t)>;

  /// `stored` must outlive this. Throws Malformed, also for a head with no frames of its own.
  StoredBlock(const BlockHeader& header, std::string_view stored, BlockUnpacker& unpacker);
  StoredBlock(const StoredBlock&) = delete;
  StoredBlock& operator=(const StoredBlock&) = delete;

  [[nodiscard]] const BlockHeader& header() const { return header_; }
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] std::span<const BlockDecoder::Symbol> symbols() const { return symbols_; }

  /// The same events, in the source, stream and sequence that `place` gives.
  [[nodiscard]] std::string_view repack(const BlockHeader& place, const Source& source,
                                        std::uint64_t flow_shift, const Rename& rename,
                                        BlockPacker& packer) const;

 private:
  BlockHeader header_;
  std::vector<std::uint64_t> sizes_;
  Source source_;
  std::uint64_t flow_shift_ = 0;
  std::string symbol_column_;
  std::vector<BlockDecoder::Symbol> symbols_;
  std::string_view rest_;
  std::uint32_t rest_raw_size_;
};

}  // namespace accelscope::trace
