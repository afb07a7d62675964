#pragma once

#include <deque>
#include <memory>
#include <span>

#include "inject/part.hpp"

namespace accelscope::inject {

/// A recording that a process takes part in: its folder, its options and its window.
class Destination {
 public:
  /// Null unless the environment asks for a recording.
  [[nodiscard]] static std::unique_ptr<Destination> from_environment(Tables& tables);
  Destination(Tables& tables, std::filesystem::path folder, unsigned wants,
              std::int64_t keep_last_ns);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// The `Want` bits, now that the window is as it is. It looks at the disk.
  [[nodiscard]] unsigned wants() const;

  void add(std::span<const Record> records, std::uint64_t dropped);
  void flush();
  void finish();

 private:
  [[nodiscard]] std::unique_ptr<Part> new_part(const char* what) const;
  void rotate();

  Tables& tables_;
  std::filesystem::path folder_;
  unsigned wants_;
  std::int64_t keep_last_ns_;
  std::unique_ptr<Part> activity_ = new_part("activity");
  std::unique_ptr<Part> ledger_ = new_part("ledger");
  std::int64_t began_ns_ = now_ns();
  std::deque<std::pair<std::int64_t, std::filesystem::path>> finished_;  // With when.
};

}  // namespace accelscope::inject
