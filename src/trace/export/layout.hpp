#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "trace/analysis/launches.hpp"
#include "trace/export/canvas.hpp"

namespace accelscope::trace {

/// Decides which row of a canvas shows what: by source, SM, block and warp. Rows are declared when
/// first asked for. Where blocks are many, those that never ran together share rows.
class Layout {
 public:
  Layout(const Reader& reader, Canvas& canvas) : reader_(reader), canvas_(canvas) {}

  /// Give it every run, then call `arrange`.
  void survey(const Run& run);
  void arrange();

  [[nodiscard]] std::uint32_t row(const Track& track);
  /// A row beside the track's that is free from `start` to `end`, for slices that do not nest.
  [[nodiscard]] std::uint32_t span_row(const Track& track, const std::string& title, Extent time);
  [[nodiscard]] std::uint32_t source_span_row(std::uint32_t source, const std::string& title,
                                              Extent time);
  [[nodiscard]] std::uint32_t gauge_row(const Track& track, std::uint32_t name);
  [[nodiscard]] std::uint32_t counter_row(std::uint32_t source, const std::string& title,
                                          Canvas::RowKind kind = Canvas::RowKind::counter);
  /// For what concerns the whole trace.
  [[nodiscard]] std::uint32_t notice_row();

 private:
  struct Block {
    Extent extent;
    std::uint32_t sm = 0;
    std::uint32_t slot = 0;
  };
  struct Slot {
    std::uint32_t sm = 0;
    std::uint64_t number = 0;
  };
  struct Row {
    std::uint32_t id = 0;
    std::uint32_t group = 0;
    std::int32_t rank = 0;
    std::string title;
  };
  struct Lane {
    std::uint32_t id = 0;
    Extent used;
  };

  [[nodiscard]] SourceKind kind_of(std::uint32_t source) const;
  std::uint32_t group(std::uint32_t source, std::int64_t sm = -1);
  Row& place(const Track& track);
  std::uint32_t free_lane(std::uint32_t group, const std::string& title, std::int32_t rank,
                          Extent time);

  const Reader& reader_;
  Canvas& canvas_;
  std::uint32_t ids_ = 0;
  FlatMap<Place, Block> blocks_;
  std::vector<Slot> slots_;
  bool blocks_share_rows_ = false;
  std::map<std::pair<std::uint32_t, std::int64_t>, std::uint32_t> groups_;
  FlatMap<Track, Row> rows_;
  std::map<std::pair<std::uint32_t, std::string>, std::vector<Lane>> lanes_;
  FlatMap<Place, std::uint32_t> gauges_;
  std::uint32_t notices_ = 0;
};

}  // namespace accelscope::trace
