#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/flat_map.hpp"
#include "trace/analysis/scope.hpp"

namespace accelscope::trace {

/// Pairs async begins and ends, which come from different warps and so in any order.
/// A key may be reused: its nth begin takes its nth end. A loss spoils that count, so from then
/// on halves are held back, and only neighbours in time with no loss between them are paired.
class AsyncPairer {
 public:
  /// `lost` tells an unfinished span whose partner may have been lost from an unbalanced one.
  using Deliver = std::function<void(const Scope&, bool lost)>;

  AsyncPairer(const Info& info, Deliver deliver) : info_(info), deliver_(std::move(deliver)) {}

  void add(const Run& run, const Event& event);
  /// A track of this block lost events just before `resumed_ns`.
  void add_drop(const Track& track, std::int64_t resumed_ns);
  /// Pairs what is held back, and reports the rest as unfinished.
  void finish();

 private:
  struct Half {
    std::int64_t time_ns = 0;
    Track track;
    std::uint32_t sm = 0;
    bool begins = false;
  };
  struct Waiting {
    std::vector<Half> halves;
    std::size_t first = 0;
    bool held_back = false;
  };
  using Key = std::tuple<Place, std::uint32_t, std::uint64_t>;

  [[nodiscard]] bool lossy(const Place& block) const;
  [[nodiscard]] bool loss_between(const Place& block, std::int64_t start, std::int64_t end) const;
  void deliver(std::uint32_t name, const Half& begin, const Half* end, bool lost);

  const Info& info_;
  Deliver deliver_;
  std::map<Key, Waiting> waiting_;
  std::size_t waiting_count_ = 0;
  std::map<Place, std::vector<std::int64_t>> drops_;
  std::size_t drop_count_ = 0;
  bool overflowed_ = false;
};

}  // namespace accelscope::trace
