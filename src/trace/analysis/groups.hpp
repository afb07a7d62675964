#pragma once

#include <deque>
#include <functional>
#include <map>

#include "trace/analysis/flat_map.hpp"
#include "trace/analysis/name_rows.hpp"
#include "trace/analysis/scope_totals.hpp"

namespace accelscope::trace {

/// Totals by a role's number, then by row.
using RoleRows = std::map<std::uint32_t, std::map<RowKey, const ScopeTotals*>>;

/// Works out each row's share within its role. `roles` has their names.
[[nodiscard]] Group make_group(std::string key, const RoleRows& rows, const NameRows& names,
                               const std::vector<std::string>& roles);

/// The totals of `SummaryOptions::by`. Past a limit, new rows share the group "(others)".
class Groups {
 public:
  /// A source, where it matters, and a number.
  using Key = std::pair<std::uint32_t, std::uint64_t>;

  void add(Key key, std::uint32_t role, RowKey row, std::uint64_t duration_ns,
           std::uint64_t self_ns);
  /// In the order of their keys.
  [[nodiscard]] std::vector<Group> list(const std::function<std::string(Key)>& title,
                                        const NameRows& names,
                                        const std::vector<std::string>& roles);

 private:
  FlatMap<Place, ScopeTotals*> index_;  // The number, then the role and row, then the source.
  std::deque<ScopeTotals> totals_;
};

}  // namespace accelscope::trace
