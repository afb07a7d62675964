#pragma once

#include <gmock/gmock.h>

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "recording/session_core.hpp"

namespace accelscope::test {

/// A session whose events are kept by track.
class Collector {
 public:
  struct Key {
    std::uint64_t launch, block;
    unsigned warp, lane;
    bool operator<(const Key& o) const {
      return std::tie(launch, block, warp, lane) < std::tie(o.launch, o.block, o.warp, o.lane);
    }
  };
  struct Recorded {
    std::vector<Event> events;
    std::set<std::uint32_t> sms;
    std::uint64_t dropped = 0;
    std::uint64_t flow = 0;
    std::int64_t stall_ns = 0;
    bool ended = false;
  };

  /// A callback in `options` runs first, and may slow the host down.
  explicit Collector(SessionOptions options, const recording::ShapeOverride& shape = {},
                     std::unique_ptr<recording::Target> target = nullptr);

  /// Such as "+outer !7 -outer": begins, instants and ends, or name=value.
  [[nodiscard]] std::string spell(const Recorded& track) const;
  /// How many tracks spell each text.
  [[nodiscard]] std::map<std::string, std::size_t> spellings() const;
  [[nodiscard]] std::size_t launches() const;
  /// Every track holds the instants 0, 1, 2 and so on, in time order.
  [[nodiscard]] bool all_numbered(std::size_t events_each) const;
  /// Every track holds the scopes of `record_spins`, none shorter than its spin.
  [[nodiscard]] bool all_scopes_span_their_spins(unsigned turns) const;

 private:
  std::mutex mutex_;

 public:
  std::map<Key, Recorded> tracks;  ///< Read it after the session is flushed or closed.
  Session session;
};

/// What `record_loop` records.
[[nodiscard]] std::string spelling_of_loop(unsigned turns);

/// A pool of few logs and small chunks, with few of those to spare.
[[nodiscard]] recording::ShapeOverride tiny_pool(unsigned sms, unsigned warps_per_sm,
                                                 unsigned spare);

/// Holds the decoding threads until it is opened.
class Gate {
 public:
  void open() {
    is_open_ = true;
    is_open_.notify_all();
  }
  [[nodiscard]] auto callback() {
    return [this](const Run&) { is_open_.wait(false); };
  }

 private:
  std::atomic<bool> is_open_ = false;
};

}  // namespace accelscope::test
