#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "accelscope/session.hpp"

namespace accelscope::recording {

/// The latest runs, for a session that keeps only its last seconds. Thread-safe.
class History {
 public:
  /// What the names of a host thread's events index. They are forgotten with the run, since a
  /// program may make up new ones for ever. Kernels' runs have none.
  using Names = std::span<const std::string>;

  struct Omissions {
    bool window_cut = false;  ///< By the limit on bytes.
    std::uint64_t ends = 0;   ///< Their begins are gone.
  };

  History(std::chrono::milliseconds window, std::uint64_t most_bytes)
      : window_(window), most_bytes_(most_bytes) {}

  void add(const Run& run, Names names);

  /// Visits the begins of host scopes that were open when the window started, and then what is
  /// kept, oldest first. Recording goes on meanwhile.
  Omissions replay(const std::function<void(const Run&, Names)>& visit);

 private:
  using Clock = std::chrono::steady_clock;
  using TrackKey = std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, int, int>;
  struct StoredRun {
    Clock::time_point arrived;
    Run run;
    std::vector<Event> events;
    std::vector<std::string> names;

    [[nodiscard]] std::size_t bytes() const;
  };

  void forget_old(Clock::time_point now);
  void carry_open_scopes(const StoredRun& forgotten);

  std::chrono::milliseconds window_;
  std::uint64_t most_bytes_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const StoredRun>> runs_;
  std::map<TrackKey, StoredRun> open_;  // Each event is a begin, whose name is beside it.
  std::size_t open_count_ = 0;
  std::uint64_t bytes_ = 0;
  Clock::time_point cut_until_;
};

}  // namespace accelscope::recording
