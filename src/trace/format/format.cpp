#include "trace/format/format.hpp"

#define XXH_INLINE_ALL
#define ZSTD_STATIC_LINKING_ONLY  // For one parameter, whose absence is handled.
#include <xxhash.h>
#include <zstd.h>

#include <cstddef>
#include <cstring>
#include <new>

#include "core/text.hpp"

namespace accelscope::trace {
namespace {

// Negative levels skim for repeats, and leave out the entropy coder unless it is asked for.
void set_effort(ZSTD_CCtx* context, BlockPacker::Effort effort) {
  using enum BlockPacker::Effort;
  const bool refused = ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode,
                                                           effort == entropy ? 1 : 0)) != 0;
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel,
                         effort == full || (effort == entropy && refused) ? 1 : -200);
}

std::uint64_t header_checksum(const BlockHeader& header) {
  return checksum({reinterpret_cast<const char*>(&header), offsetof(BlockHeader, header_hash)});
}

void append_word(std::string& to, std::uint32_t word) {
  to.append(reinterpret_cast<const char*>(&word), sizeof word);
}

}  // namespace

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string file_header(std::uint32_t version) {
  std::string header(kFileMagic);
  append_word(header, version);
  append_word(header, static_cast<std::uint32_t>(checksum(header)));
  return header;
}

bool is_intact(const BlockHeader& header) {
  return std::string_view(header.magic.data(), header.magic.size()) == kBlockMagic &&
         header.header_hash == header_checksum(header);
}

void put_source(ByteWriter& to, const Source& source, bool with_device) {
  to.number(static_cast<std::uint8_t>(source.kind)).number(source.simulated ? 1 : 0);
  to.number(source.sm_count).text(source.name.substr(0, kMaxNameBytes));
  to.text(source.clock.substr(0, kMaxNameBytes));
  const bool fits = with_device && source.device_json.size() <= kMaxDeviceJsonBytes;
  to.text(fits ? std::string_view(source.device_json) : std::string_view());
}

Source get_source(ByteReader& from) {
  Source source;
  const std::uint64_t kind = from.number();
  const bool known = kind <= static_cast<std::uint64_t>(SourceKind::ledger);
  source.kind = known ? static_cast<SourceKind>(kind) : SourceKind::imported;
  source.simulated = (from.number() & 1) != 0;
  source.sm_count = static_cast<std::uint32_t>(from.number());
  source.name = valid_utf8(from.raw(from.number_below(kMaxNameBytes + 1)));
  source.clock = valid_utf8(from.raw(from.number_below(kMaxNameBytes + 1)));
  source.device_json = from.raw(from.number_below(kMaxDeviceJsonBytes + 1));
  return source;
}

BlockPacker::BlockPacker() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

std::string_view BlockPacker::pack(BlockHeader header, std::span<const Part> parts,
                                   std::string_view packed) {
  std::size_t size = sizeof header;
  for (const auto& [part, effort] : parts) {
    if (part.empty()) continue;
    block_.resize(std::max(block_.size(), size + ZSTD_compressBound(part.size())));
    set_effort(context_.get(), effort);
    const std::size_t added = ZSTD_compress2(context_.get(), block_.data() + size,
                                             block_.size() - size, part.data(), part.size());
    if (ZSTD_isError(added) != 0) return {};
    size += added;
    header.raw_size += part.size();
  }
  block_.resize(std::max(block_.size(), size + packed.size()));
  size += packed.copy(block_.data() + size, packed.size());
  kBlockMagic.copy(header.magic.data(), header.magic.size());
  header.stored_size = size - sizeof header;
  header.payload_hash = checksum({block_.data() + sizeof header, header.stored_size});
  header.header_hash = header_checksum(header);
  std::memcpy(block_.data(), &header, sizeof header);
  return {block_.data(), size};
}

BlockUnpacker::BlockUnpacker() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

std::string_view BlockUnpacker::unpack(const BlockHeader& header, std::string_view stored) {
  if (checksum(stored) != header.payload_hash) throw Malformed{"its checksum is wrong"};
  if (header.raw_size > kMaxBlockBytes) throw Malformed{"it unpacks to over the limit of 16 MiB"};
  raw_.resize(std::max<std::size_t>(raw_.size(), header.raw_size));
  require(ZSTD_decompressDCtx(context_.get(), raw_.data(), header.raw_size, stored.data(),
                              stored.size()) == header.raw_size);
  return {raw_.data(), header.raw_size};
}

std::string_view BlockUnpacker::unpack_frame(std::string_view& stored) {
  const std::size_t packed = ZSTD_findFrameCompressedSize(stored.data(), stored.size());
  const std::uint64_t size = ZSTD_getFrameContentSize(stored.data(), stored.size());
  require(ZSTD_isError(packed) == 0 && size <= kMaxBlockBytes);
  raw_.resize(std::max<std::size_t>(raw_.size(), size));
  require(ZSTD_decompressDCtx(context_.get(), raw_.data(), size, stored.data(), packed) == size);
  stored.remove_prefix(packed);
  return {raw_.data(), size};
}

}  // namespace accelscope::trace
