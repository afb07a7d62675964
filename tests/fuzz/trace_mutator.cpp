#include <random>
#include <string>
#include <vector>

#include "targets.hpp"
#include "trace/format/block_file.hpp"

namespace accelscope::fuzz {
namespace {

using namespace trace;

std::string mutated(std::string_view bytes) {
  std::string result(bytes);
  result.resize(bytes.size() + 32);
  result.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(result.data()), bytes.size(),
                                 result.size()));
  return result;
}

// Lengths are written anew, so that a change of size does not spoil all that follows it.
std::string mutate_record(std::string_view payload, std::minstd_rand& random) {
  ByteWriter result;
  for (ByteReader from(payload); from.left() != 0;) {
    const std::uint64_t type = from.number();
    const std::string_view body = from.text();
    result.number(random() % 16 == 0 ? random() % 10 : type);
    result.text(from.left() == 0 || random() % 4 == 0 ? mutated(body) : std::string(body));
  }
  return std::string(result.view());
}

std::string mutate_column(std::string_view payload, std::minstd_rand& random) {
  ByteReader from(payload);
  std::vector<std::uint64_t> sizes(from.number_below(256));
  require(!sizes.empty());
  for (std::uint64_t& size : sizes) size = from.number();
  const std::size_t chosen = random() % sizes.size();
  ByteWriter result;
  result.number(sizes.size());
  std::string columns;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    std::string column(from.raw(sizes[i]));
    if (i == chosen && random() % 4 == 0) {
      // Chance rarely makes a long varint, and the largest numbers are those that overflow.
      const std::uint64_t large = (std::uint64_t{1} << random() % 64) - random() % 3;
      column.replace(random() % (column.size() + 1), 1, ByteWriter().number(large).view());
    } else if (i == chosen) {
      column = mutated(column);
    }
    result.number(column.size());
    columns += column;
  }
  return std::string(result.raw(columns).view());
}

std::string mutate_block(BlockFile& file, const BlockFile::Block& block, std::minstd_rand& random) {
  BlockHeader header = block.header;
  std::string payload(file.payload(block));
  const unsigned way = random() % 16;
  if (way == 0) return {};
  if (way < 4) {
    LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&header), sizeof header, sizeof header);
  } else if (way < 6) {
    payload = mutated(payload);
  } else if (header.type == BlockType::events) {
    payload = mutate_column(payload, random);
  } else {
    payload = mutate_record(payload, random);
  }
  header.raw_size = 0;
  static BlockPacker packer;
  const BlockPacker::Part part{payload};
  const std::string packed(packer.pack(header, {&part, 1}));
  return random() % 16 == 0 ? packed + packed : packed;
}

}  // namespace

std::size_t mutate_trace(std::uint8_t* data, std::size_t size, std::size_t limit, unsigned seed) {
  char* const chars = reinterpret_cast<char*>(data);
  std::string bytes(chars, size);
  BlockFile file{std::string_view(bytes)};
  std::vector<BlockFile::Block> blocks;
  for (auto block = file.find(0); block && block->end() <= size; block = file.find(block->end())) {
    blocks.insert(blocks.end(), block->header.type == BlockType::events ? 4 : 1, *block);
  }
  if (blocks.empty()) return LLVMFuzzerMutate(data, size, limit);
  std::minstd_rand random(seed);
  const BlockFile::Block block = blocks[random() % blocks.size()];
  try {
    bytes.replace(block.offset, block.end() - block.offset, mutate_block(file, block, random));
  } catch (const Malformed&) {
    return LLVMFuzzerMutate(data, size, limit);
  }
  return bytes.copy(chars, limit);
}

}  // namespace accelscope::fuzz
