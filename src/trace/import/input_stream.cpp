#include "trace/import/input_stream.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>

#include "core/fail.hpp"
#include "core/units.hpp"

namespace accelscope::trace {

InputStream::InputStream(const std::filesystem::path& path, bool unzip)
    : name(path.string()), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail(ErrorCode::bad_input, "{}: cannot be read: {}", name, errno_text());
  if (unzip) zipped_ = gzdopen(descriptor_, "rb");
}

InputStream::~InputStream() { zipped_ != nullptr ? gzclose(zipped_) : close(descriptor_); }

bool InputStream::append_to(std::string& bytes) {
  std::array<char, 64 << 10> piece;
  const ssize_t size = zipped_ != nullptr ? gzread(zipped_, piece.data(), piece.size())
                                          : read(descriptor_, piece.data(), piece.size());
  int status = size < 0 ? Z_ERRNO : Z_OK;
  if (zipped_ != nullptr) gzerror(zipped_, &status);
  if (status == Z_ERRNO) fail(ErrorCode::bad_input, "{}: cannot be read: {}", name, errno_text());
  if (status != Z_OK) fail(ErrorCode::bad_input, "{}: its gzip data is cut or broken", name);
  bytes.append(piece.data(), size);
  return size != 0;
}

void InputStream::append_rest(std::string& bytes, std::size_t limit, std::string_view kind) {
  while (append_to(bytes)) {
    if (bytes.size() <= limit) continue;
    fail(ErrorCode::bad_input, "{}: is over the limit of {} for {}", name, format_bytes(limit),
         kind);
  }
}

}  // namespace accelscope::trace
