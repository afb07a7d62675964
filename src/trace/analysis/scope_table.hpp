#pragma once

#include <deque>
#include <unordered_map>

#include "trace/analysis/groups.hpp"
#include "trace/analysis/launch_meter.hpp"

namespace accelscope::trace {

/// The totals of each scope, kept for each role, and their noise.
class ScopeTable {
 public:
  struct Entry : ScopeTotals {
    std::uint64_t turn = 0;  ///< When it last changed.
    SiteKind site;
    Moments totals;  ///< These two of scopes outside kernels, which are samples one by one.
    Moments selves;
  };

  ScopeTable(const Reader& reader, NameRows& names) : reader_(reader), names_(names) {}

  /// The number of the role that a `role` event names.
  [[nodiscard]] std::uint32_t role_named(std::uint32_t name);
  [[nodiscard]] const std::vector<std::string>& role_names() const { return role_names_; }

  /// Valid until the next call. Add to it at once.
  [[gnu::always_inline]] Entry& entry(std::uint32_t role, RowKey row, std::uint32_t name) {
    std::vector<Entry*>& entries = entries_[role];
    Entry* found = row.number < entries.size() ? entries[row.number] : nullptr;
    if (found == nullptr || found->turn != turn_) [[unlikely]] {
      return touch(role, row, name);
    }
    return *found;
  }
  /// Gives `launch`, if there is one, all that was added since the last call.
  void end_turn(LaunchMeter* launch);

  /// Fills in `scopes`, `other_lanes` and `roles`.
  void list(const LaunchMeter& meter, Summary& summary) const;
  /// A group for each role, and one for the rest.
  [[nodiscard]] std::vector<Group> by_role() const;

 private:
  struct Touched {
    const Entry* entry;
    RowKey row;
    std::uint64_t total_ns;
    std::uint64_t self_ns;
  };

  Entry& touch(std::uint32_t role, RowKey row, std::uint32_t name);

  const Reader& reader_;
  NameRows& names_;
  std::vector<std::string> role_names_{"", "other lanes"};
  std::unordered_map<std::uint32_t, std::uint32_t> roles_;  // By a name's row.
  std::vector<std::vector<Entry*>> entries_{role_names_.size()};
  std::deque<Entry> store_;
  std::vector<Touched> touched_;
  std::uint64_t turn_ = 1;
};

}  // namespace accelscope::trace
