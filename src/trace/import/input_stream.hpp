#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

struct gzFile_s;

namespace accelscope::trace {

/// A file or a pipe, read once from its start. Throws `bad_input`, naming it.
class InputStream {
 public:
  /// With `unzip`, gzip data is unpacked as it is read.
  InputStream(const std::filesystem::path& path, bool unzip);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// Adds the next piece to `bytes`. False at the end.
  bool append_to(std::string& bytes);
  /// Adds all the rest. `kind` says what the limit is for: "a raw buffer".
  void append_rest(std::string& bytes, std::size_t limit, std::string_view kind);

  const std::string name;

 private:
  int descriptor_;
  gzFile_s* zipped_ = nullptr;  // It owns the descriptor.
};

}  // namespace accelscope::trace
