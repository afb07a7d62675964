#include "trace/format/stored_block.hpp"

namespace accelscope::trace {

StoredBlock::StoredBlock(const BlockHeader& header, std::string_view stored,
                         BlockUnpacker& unpacker)
    : header_(header), rest_(stored), rest_raw_size_(header.raw_size) {
  require(checksum(stored) == header.payload_hash);
  const auto take_frame = [&] {
    const std::string_view frame = unpacker.unpack_frame(rest_);
    require(frame.size() <= rest_raw_size_);
    rest_raw_size_ -= frame.size();
    return ByteReader(frame);
  };
  const auto take_column = [&](std::size_t which) {
    const ByteReader bytes = sizes_[which] != 0 ? take_frame() : ByteReader();
    require(bytes.left() == sizes_[which]);
    return bytes;
  };
  ByteReader sizes = take_frame();
  sizes_ = read_column_sizes(sizes);
  require(sizes.left() == 0);
  std::tie(source_, flow_shift_) = read_source_column(take_column(column::source));
  ByteReader symbols = take_column(column::symbols);
  symbol_column_ = symbols.raw(symbols.left());
  read_symbols(ByteReader(symbol_column_), symbols_);
}

std::string_view StoredBlock::repack(const BlockHeader& place, const Source& source,
                                     std::uint64_t flow_shift, const Rename& rename,
                                     BlockPacker& packer) const {
  ByteWriter described;
  put_source(described, source, false);
  described.number(flow_shift_ + flow_shift);
  ByteWriter symbols;
  for (const BlockDecoder::Symbol& symbol : symbols_) {
    const auto kind = static_cast<std::uint64_t>(symbol.kind);
    if (symbol.name == kNumericId) {
      symbols.number(kind);
    } else {
      const auto [name, text] = rename(symbol.name);
      symbols.number((std::uint64_t{name} + 1) * 16 + kind).text(text);
    }
  }
  ByteWriter sizes;
  sizes.number(sizes_.size()).number(described.view().size()).number(symbols.view().size());
  for (const std::uint64_t size : std::span(sizes_).subspan(column::symbols + 1))
    sizes.number(size);

  BlockHeader header = header_;
  header.source = place.source;
  header.stream = place.stream;
  header.sequence = place.sequence;
  header.raw_size = rest_raw_size_;
  const std::array<BlockPacker::Part, 3> head{
      {{sizes.view()}, {described.view()}, {symbols.view()}}};
  return packer.pack(header, head, rest_);
}

}  // namespace accelscope::trace
