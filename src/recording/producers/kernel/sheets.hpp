#pragma once

#include <condition_variable>

#include "recording/producers/kernel/pool.hpp"
#include "recording/producers/kernel/sheet_page.hpp"

namespace accelscope::recording {

/// A launch that fills a sheet.
struct SheetOrder {
  std::shared_ptr<const SheetLayout> layout;
  u64 blocks = 0;
  u32 warps_in_block = 0;
};

/// Lends the end of the pool to launches, as sheets, and takes each back once it has been read.
class Sheets {
 public:
  Sheets(Target& target, Pool& pool, Output& output);

  // Any thread may call these three.
  /// The address for the launch, or nothing if no room comes free soon.
  [[nodiscard]] std::optional<u64> lend(const SheetOrder& order);
  /// For a launch that did not take place.
  void cancel(u64 address);
  /// Whether a launch waits for room.
  [[nodiscard]] bool is_short() const { return waiting_ != 0; }

  // These two are the courier's, while the decoders are idle.
  /// The unread pages of the launches that have begun.
  [[nodiscard]] std::vector<SheetPage*> pages_to_read();
  void free_finished();

 private:
  /// Its first chunk holds only the grid id.
  struct Sheet {
    Sheet(u32 first, u32 count, SheetHeading common)
        : first_chunk(first), chunks(count), heading(common) {}

    u32 first_chunk;
    u32 chunks;
    SheetHeading heading;
    std::vector<SheetPage> pages;
    std::atomic<bool> is_cancelled = false;
  };

  [[nodiscard]] std::optional<u32> find_room(u64 chunks) const;
  [[nodiscard]] const std::vector<u32>& names_of(const std::shared_ptr<const SheetLayout>& layout);
  [[nodiscard]] std::vector<Sheet*> lent();

  Target& target_;
  Pool& pool_;
  Output& output_;
  u64* grids_ = nullptr;  // Where each lent sheet's is copied to.
  std::atomic<u32> waiting_ = 0;

  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<u32, std::unique_ptr<Sheet>> sheets_;  // By their first chunks.
  std::map<std::shared_ptr<const SheetLayout>, std::vector<u32>> names_;
  bool has_given_up_ = false;  // Nobody waits again until a sheet has been freed.
};

}  // namespace accelscope::recording
