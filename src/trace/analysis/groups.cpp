#include "trace/analysis/groups.hpp"

#include <array>
#include <tuple>

namespace accelscope::trace {
namespace {

constexpr std::size_t kMostRows = 1 << 17;
constexpr Groups::Key kOthers{UINT32_MAX, 0};
constexpr std::array kKindNames{"scope", "async", "other lanes", "wait", "kernel", "copy"};

bool is_on_stream(RowKind kind) { return kind == RowKind::kernel || kind == RowKind::copy; }

}  // namespace

Group make_group(std::string key, const RoleRows& rows, const NameRows& names,
                 const std::vector<std::string>& roles) {
  Group group{std::move(key)};
  for (const auto& [role, own] : rows) {
    // What lane 0 never recorded cannot be counted twice.
    const auto kind_of = [&own = own](RowKey row) {
      const bool alone =
          row.kind() == RowKind::other_lanes && !own.contains({row.name_row(), RowKind::scope});
      return alone ? RowKind::scope : row.kind();
    };
    double in_scopes = 0;
    double on_streams = 0;
    for (const auto& [row, totals] : own) {
      if (kind_of(row) == RowKind::scope) in_scopes += static_cast<double>(totals->self_ns);
      if (is_on_stream(row.kind())) on_streams += static_cast<double>(totals->self_ns);
    }
    for (const auto& [row, totals] : own) {
      const RowKind kind = kind_of(row);
      Group::Row listed{totals->stats(names.text(row.name_row()), kind),
                        kKindNames.at(static_cast<std::size_t>(kind)), roles[role]};
      const double whole = is_on_stream(kind) ? on_streams : in_scopes;
      if (kind != RowKind::async && kind != RowKind::other_lanes && whole > 0) {
        const std::uint64_t part = kind == RowKind::wait ? listed.total_ns : listed.self_ns;
        listed.share = static_cast<double>(part) / whole;
      }
      group.scopes.push_back(std::move(listed));
    }
  }
  std::ranges::sort(group.scopes, [](const Group::Row& a, const Group::Row& b) {
    return std::tie(a.role, b.total_ns, a.name, a.kind) <
           std::tie(b.role, a.total_ns, b.name, b.kind);
  });
  return group;
}

void Groups::add(Key key, std::uint32_t role, RowKey row, std::uint64_t duration_ns,
                 std::uint64_t self_ns) {
  const auto place = [&](Key one) {
    return Place{one.second, std::uint64_t{role} << 32 | row.number, one.first};
  };
  if (totals_.size() >= kMostRows && index_.find(place(key)) == nullptr) key = kOthers;
  ScopeTotals*& totals = index_[place(key)];
  if (totals == nullptr) totals = &totals_.emplace_back();
  totals->add(duration_ns, self_ns);
}

std::vector<Group> Groups::list(const std::function<std::string(Key)>& title, const NameRows& names,
                                const std::vector<std::string>& roles) {
  std::map<Key, RoleRows> sorted;
  index_.for_each([&](const Place& place, const ScopeTotals* totals) {
    sorted[{place.source, place.launch}][place.block >> 32]
          [RowKey(static_cast<std::uint32_t>(place.block))] = totals;
  });
  std::vector<Group> groups;
  groups.reserve(sorted.size());
  for (const auto& [key, rows] : sorted) {
    groups.push_back(make_group(key == kOthers ? "(others)" : title(key), rows, names, roles));
  }
  return groups;
}

}  // namespace accelscope::trace
