#pragma once

#include <filesystem>

#include "core/forks.hpp"

namespace accelscope {

/// Keeps accelscope's other writers on this host away from a path, which need not exist yet. It
/// makes no file, ends with its process, and does not pass to a forked child.
class PathClaim {
 public:
  /// Throws `bad_input` if another has the path. A pipe or a device can be shared.
  explicit PathClaim(const std::filesystem::path& path);
  PathClaim(const PathClaim&) = delete;
  PathClaim& operator=(const PathClaim&) = delete;
  ~PathClaim() { release(); }

  /// Once the file exists, this also reaches its other names, and other hosts that share it.
  void extend_to_file();
  void release();

 private:
  std::filesystem::path path_;
  int folder_ = -1;
  int file_ = -1;
  ForkMark mark_;
};

}  // namespace accelscope
