#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/format/format.hpp"

// The launch index says when each launch ran, so that a reader can number them all and skip to one.
namespace accelscope::trace {

/// What one block of events holds of each launch.
class LaunchPieces {
 public:
  void add(const Run& run) {
    if (pieces_.empty() || pieces_[current_].launch != run.track.launch) turn_to(run.track);
    LaunchPiece& piece = pieces_[current_];
    if (run.flow != 0) piece.flow = run.flow;
    if (run.events.empty()) return;
    piece.events += run.events.size();
    piece.time.from_ns = std::min(piece.time.from_ns, run.events.front().time_ns);
    piece.time.to_ns = std::max(piece.time.to_ns, run.events.back().time_ns);
  }
  [[nodiscard]] std::span<const LaunchPiece> all() const { return pieces_; }
  void clear() { pieces_.clear(); }

 private:
  // The runs of a few launches may take turns. Past those, a launch just gets another piece.
  static constexpr std::size_t kLookBack = 8;

  void turn_to(const Track& track) {
    for (current_ = pieces_.size() - std::min(pieces_.size(), kLookBack); current_ < pieces_.size();
         ++current_) {
      if (pieces_[current_].launch == track.launch) return;
    }
    pieces_.push_back({track.source, track.launch, 0, 0, {INT64_MAX, INT64_MIN}});
  }

  std::vector<LaunchPiece> pieces_;
  std::size_t current_ = 0;
};

class LaunchIndexEncoder {
 public:
  void add(const LaunchPiece& piece) {
    bytes_.number(piece.source).number(piece.events);
    bytes_.signed_number(piece.launch - std::exchange(launch_, piece.launch));
    bytes_.signed_number(piece.flow - std::exchange(flow_, piece.flow));
    if (piece.events == 0) return;
    const std::int64_t start = bounded_time(piece.time.from_ns);
    bytes_.signed_number(start - std::exchange(start_ns_, start));
    bytes_.signed_number(bounded_time(piece.time.to_ns) - start);
  }
  [[nodiscard]] std::string_view view() const { return bytes_.view(); }
  void clear() { *this = {}; }

 private:
  ByteWriter bytes_;
  std::uint64_t launch_ = 0;
  std::uint64_t flow_ = 0;
  std::int64_t start_ns_ = 0;
};

class LaunchIndexDecoder {
 public:
  explicit LaunchIndexDecoder(std::string_view payload) : bytes_(payload) {}

  [[nodiscard]] bool done() const { return bytes_.left() == 0; }
  /// Its times are on the source's clock. Throws Malformed.
  LaunchPiece next() {
    piece_.source = bytes_.number_below(kMaxSources);
    piece_.events = bytes_.number_below(kMaxBlockEvents + 1);
    piece_.launch += bytes_.signed_number();
    piece_.flow += bytes_.signed_number();
    if (piece_.events != 0) start_ += bytes_.signed_number();
    const std::uint64_t end = start_ + (piece_.events != 0 ? bytes_.signed_number() : 0);
    piece_.time = {bounded_time(start_), bounded_time(end)};
    return piece_;
  }

 private:
  ByteReader bytes_;
  LaunchPiece piece_;
  std::uint64_t start_ = 0;
};

}  // namespace accelscope::trace
