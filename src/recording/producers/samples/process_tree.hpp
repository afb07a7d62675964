#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace accelscope::recording {

/// The kernel's record of a living process's largest resident set, or 0 if it keeps none.
[[nodiscard]] std::uint64_t highest_resident_bytes(std::uint64_t pid);

/// A process and its descendants, and the host memory that they hold together.
class ProcessTree {
 public:
  /// `root` itself counts only if `with_root`. `left_out` never does.
  ProcessTree(std::uint64_t root, bool with_root, std::uint64_t left_out = 0)
      : root_(root), with_root_(with_root), left_out_(left_out) {}

  /// Looks at which processes there are now. A page that several of them share counts once.
  /// Nothing while they come and go too fast to tell.
  [[nodiscard]] std::optional<std::uint64_t> resident_bytes();

  /// The largest resident set that one member has had since the first look, however briefly.
  [[nodiscard]] std::uint64_t highest_bytes();

  /// As of the last look.
  [[nodiscard]] bool contains(std::uint64_t pid) const { return resident_.contains(pid); }

  using Bytes = std::map<std::uint64_t, std::uint64_t>;  ///< By process id.
  /// The living members, with their resident sets.
  [[nodiscard]] Bytes list() const;

 private:
  std::uint64_t root_;
  bool with_root_;
  std::uint64_t left_out_;
  Bytes resident_;
  Bytes at_first_look_;      // A process that records itself has a past, whose peaks do not count.
  Bytes counted_elsewhere_;  // The part of each one's resident set that is the others' share.
  std::int64_t measured_ns_ = 0;
  std::int64_t measuring_took_ns_ = 0;
};

}  // namespace accelscope::recording
