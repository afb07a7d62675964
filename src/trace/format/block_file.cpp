#include "trace/format/block_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/fail.hpp"

namespace accelscope::trace {

BlockFile::BlockFile(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code ignored;
  if (exists(path, ignored) && !is_regular_file(path, ignored)) {
    fail(ErrorCode::bad_input, "{}: is {}, not a trace file", name_,
         is_directory(path, ignored) ? "a directory" : "a pipe or device");
  }
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail(ErrorCode::bad_input, "{}: cannot be read: {}", name_, errno_text());
  refresh();
}

BlockFile::~BlockFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void BlockFile::refresh() {
  struct stat status {};
  if (descriptor_ >= 0 && ::fstat(descriptor_, &status) == 0) size_ = status.st_size;
}

std::string_view BlockFile::read(std::uint64_t offset, std::size_t size) {
  if (offset >= size_) return {};
  size = std::min<std::uint64_t>(size, size_ - offset);
  if (descriptor_ < 0) return buffer_.substr(offset, size);
  scratch_.resize(std::max(scratch_.size(), size));
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = ::pread(descriptor_, scratch_.data() + done, size - done, offset + done);
    if (got == 0) break;
    if (got > 0) {
      done += got;
    } else if (errno != EINTR) {
      fail(ErrorCode::io, "{}: reading at byte {} failed: {}", name_, offset + done, errno_text());
    }
  }
  return {scratch_.data(), done};
}

bool BlockFile::check_header() {
  const std::string start(read(0, kFileHeaderSize + sizeof(BlockHeader)));
  bool our_checksum = false;  // A flipped bit in the version leaves the checksum of one of ours.
  for (std::uint32_t version = 1; version <= kFormatVersion; ++version) {
    const std::string header = file_header(version);
    if (start.starts_with(header)) return true;
    our_checksum |= start.size() >= kFileHeaderSize && start.compare(12, 4, header, 12, 4) == 0;
  }
  if (start.empty()) fail(ErrorCode::bad_input, "{}: is empty, so it is not a trace", name_);
  if (start.size() >= kFileHeaderSize) {
    std::uint32_t version = 0;
    std::memcpy(&version, start.data() + kFileMagic.size(), sizeof version);
    if (start.starts_with(kFileMagic) && version > kFormatVersion && !our_checksum) {
      fail(ErrorCode::bad_input,
           "{}: is a trace of format version {}, newer than the version {} that this accelscope "
           "reads; upgrade accelscope",
           name_, version, kFormatVersion);
    }
    if (start.starts_with(kFileMagic) || our_checksum) return false;
  } else if (kFileMagic.starts_with(start.substr(0, kFileMagic.size()))) {
    fail(ErrorCode::bad_input, "{}: is a trace cut off inside its header", name_);
  }
  if (start.starts_with("\211ASCOPE\r")) {
    fail(ErrorCode::bad_input, "{}: is a trace whose line ends were converted; copy it as binary",
         name_);
  }
  fail(ErrorCode::bad_input,
       "{}: is not an accelscope trace; \"accelscope trace import\" reads other tools' files",
       name_);
}

std::optional<BlockFile::Block> BlockFile::find(std::uint64_t offset) {
  // The first look is at one header. Only after damage does the window widen.
  for (std::size_t window = sizeof(BlockHeader);; window = std::min(window * 4, kMaxBlockBytes)) {
    const std::string_view bytes = read(offset, window);
    if (bytes.size() < sizeof(BlockHeader)) return std::nullopt;
    const std::size_t last = bytes.size() - sizeof(BlockHeader);
    for (auto at = bytes.find(kBlockMagic); at <= last; at = bytes.find(kBlockMagic, at + 1)) {
      Block block{.offset = offset + at};
      std::memcpy(&block.header, bytes.data() + at, sizeof block.header);
      if (is_intact(block.header)) return block;
    }
    offset += last + 1;
  }
}

std::string_view BlockFile::stored(const Block& block) {
  if (block.header.stored_size > kMaxBlockBytes) throw Malformed{"it is over the limit of 16 MiB"};
  return read(block.offset + sizeof block.header, block.header.stored_size);
}

std::string_view BlockFile::payload(const Block& block) {
  return unpacker_.unpack(block.header, stored(block));
}

}  // namespace accelscope::trace
