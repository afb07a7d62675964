#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "trace/format/format.hpp"

namespace accelscope::trace {

/// A trace's bytes, in a file or in memory, seen as a row of blocks.
class BlockFile {
 public:
  struct Block {
    BlockHeader header;
    std::uint64_t offset = 0;

    [[nodiscard]] std::uint64_t end() const { return offset + sizeof header + header.stored_size; }
  };

  explicit BlockFile(const std::filesystem::path& path);
  explicit BlockFile(std::string_view bytes) : buffer_(bytes), size_(bytes.size()) {}
  BlockFile(const BlockFile&) = delete;
  BlockFile& operator=(const BlockFile&) = delete;
  ~BlockFile();

  /// Throws `bad_input` for what is no trace of ours. False if only the file header is damaged.
  [[nodiscard]] bool check_header();
  /// Looks at the file's size again.
  void refresh();
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The first intact header at or after `offset`. Its block may reach past the end of the file.
  [[nodiscard]] std::optional<Block> find(std::uint64_t offset);
  /// Valid until the next call. Throws Malformed.
  [[nodiscard]] std::string_view payload(const Block& block);
  /// The same, but still packed and unchecked.
  [[nodiscard]] std::string_view stored(const Block& block);
  [[nodiscard]] BlockUnpacker& unpacker() { return unpacker_; }

 private:
  [[nodiscard]] std::string_view read(std::uint64_t offset, std::size_t size);

  std::string name_ = "the buffer";
  int descriptor_ = -1;
  std::string_view buffer_;
  std::uint64_t size_ = 0;
  std::string scratch_;
  BlockUnpacker unpacker_;
};

}  // namespace accelscope::trace
