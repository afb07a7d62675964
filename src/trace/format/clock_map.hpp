#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/format/writer.hpp"

namespace accelscope::trace {

/// Maps a source's clock to the host's: straight lines between syncs, and a plain offset outside.
class ClockMap {
 public:
  /// Syncs may come in any order and more than once. Call `prepare` before the next mapping.
  void add(const ClockSync& sync);
  void prepare();

  [[nodiscard]] std::int64_t to_host(std::int64_t source_ns) const;
  void to_host(std::span<Event> events) const;
  [[nodiscard]] bool is_the_hosts() const { return syncs_.empty(); }
  [[nodiscard]] std::int64_t error_ns() const { return error_ns_; }

 private:
  struct Segment {
    std::int64_t from_ns = INT64_MIN;  ///< It lasts until the next one's.
    std::int64_t source_ns = 0;
    std::int64_t offset_ns = 0;
    std::int64_t drift = 0;  ///< In fixed point.

    [[nodiscard]] std::int64_t map(std::int64_t time) const;
  };

  [[nodiscard]] std::size_t segment_at(std::int64_t source_ns) const;

  std::vector<ClockSync> syncs_;
  std::vector<Segment> segments_{Segment{}};
  std::int64_t error_ns_ = 0;
  bool stale_ = false;
};

}  // namespace accelscope::trace
