#pragma once

#include <filesystem>

#include "core/forks.hpp"

namespace accelscope {

/// Keeps accelscope's other writers on this host away from a path, which need not exist yet. It
/// makes no file, and ends with its process.
class PathClaim {
 public:
  /// Throws `bad_input` if another has the path. A pipe or a device can be shared.
  explicit PathClaim(const std::filesystem::path& path);
  PathClaim(const PathClaim&) = delete;
  PathClaim& operator=(const PathClaim&) = delete;
  ~PathClaim() { release(); }

  void release();

 private:
  int folder_ = -1;
  ForkMark mark_;
};

[[noreturn]] void refuse_second_writer(const std::filesystem::path& path);

}  // namespace accelscope
