#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/reading.hpp"

namespace accelscope {

/// Why a file that could be opened could not be read, given errno.
[[nodiscard]] Unknown read_failure(std::string_view path, int error);

/// Reads sys/ and proc/ under a root. Paths are relative to it, in reasons too, so that a snapshot
/// does not tell where a capture lay. A bad file gives a reason and never throws.
class Tree {
 public:
  static constexpr std::size_t kMaxFileBytes = 65536;
  using Buffer = std::array<char, kMaxFileBytes + 1>;

  /// An empty root is the running machine.
  explicit Tree(const std::string& root = {}) : prefix_(root + "/"), live_(root.empty()) {}

  [[nodiscard]] bool live() const noexcept { return live_; }
  [[nodiscard]] const std::string& prefix() const noexcept { return prefix_; }

  /// The content less its padding. `view` and `number` allocate nothing when they succeed.
  [[nodiscard]] Reading<std::string_view> view(std::string_view path, Buffer& buffer) const;
  [[nodiscard]] Text text(std::string_view path) const;
  [[nodiscard]] Count number(std::string_view path) const;

  /// The content as it is, which may be empty.
  [[nodiscard]] Reading<std::string_view> bytes(std::string_view path, Buffer& buffer) const;

  /// 0 if access(2) allows `mode`, or else its errno.
  [[nodiscard]] int denial(const std::string& path, int mode) const;
  [[nodiscard]] bool exists(const std::string& path) const;

  /// A symbolic link's target, or nothing.
  [[nodiscard]] std::string link(const std::string& path) const;

  /// A folder's entries in name order; none if it cannot be read.
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const;

  /// In order, each N for which the folder holds "<stem>N".
  [[nodiscard]] std::vector<std::uint64_t> numbered(const std::string& folder,
                                                    std::string_view stem = {}) const;

 private:
  std::string prefix_;
  bool live_;
};

/// The number on a "key value" line. One in "kB" or "MiB" becomes bytes.
[[nodiscard]] Count find_number(std::string_view text, std::string_view key);

}  // namespace accelscope
