#pragma once

#include <map>

#include "ptx/sheet_layout.hpp"
#include "recording/producers/kernel/log_reader.hpp"

namespace accelscope::recording {
using ptx::SheetLayout;

/// What the rows of one sheet have in common.
struct SheetHeading {
  const SheetLayout& layout;
  const std::vector<u32>& names;  ///< In the output: kWholeKernel, the roles, and the waits.
  u32 warps_in_block = 0;
  std::optional<u64> grid;  ///< Known once the launch has begun.
};

/// The rows of a sheet that lie in one chunk.
class SheetPage {
 public:
  SheetPage(const SheetHeading& heading, u32 chunk, u64 first_row, u32 rows)
      : heading_(heading), chunk_(chunk), first_row_(first_row), is_read_(rows), unread_(rows) {}

  [[nodiscard]] u32 chunk() const { return chunk_; }
  [[nodiscard]] bool is_read() const { return unread_ == 0; }

  /// Gives what is new in `words` to the reader, which must be the same one each time.
  void read(LogReader& reader, const u64* words);

 private:
  void start_segment(u64 row_number, const u64* row, std::vector<u64>& segment) const;
  [[nodiscard]] bool end_segment(const u64* row, std::vector<u64>& segment) const;

  const SheetHeading& heading_;
  u32 chunk_;
  u64 first_row_;
  std::vector<bool> is_read_;
  u32 unread_;
  std::map<u32, LogPlace> running_;  // Rows whose start alone has been read.
};

}  // namespace accelscope::recording
