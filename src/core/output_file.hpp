#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "core/path_claim.hpp"

namespace accelscope {

/// Writes all of `data`. Returns 0, or the errno that stopped it.
[[nodiscard]] int write_all(int descriptor, std::string_view data) noexcept;

/// A file that replaces its target in one step at `commit`, or not at all.
/// A pipe, a device or "-" (stdout) is written directly.
class OutputFile {
 public:
  /// Throws `bad_input` if the target cannot be written, has another writer or is an input.
  explicit OutputFile(const std::filesystem::path& target,
                      const std::vector<std::filesystem::path>& inputs = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Unbuffered: pass large pieces.
  void write(std::string_view data);
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  PathClaim claim_;
  int descriptor_ = -1;
  bool is_nameless_ = false;
};

}  // namespace accelscope
