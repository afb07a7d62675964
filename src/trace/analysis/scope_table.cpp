#include "trace/analysis/scope_table.hpp"

#include <tuple>

namespace accelscope::trace {
namespace {

constexpr std::size_t kMostRoles = 32;

}  // namespace

std::uint32_t ScopeTable::role_named(std::uint32_t name) {
  const std::uint32_t row = names_.of(name);
  if (const auto known = roles_.find(row); known != roles_.end()) return known->second;
  if (role_names_.size() <= kMostRoles) {
    role_names_.push_back(role_names_.size() < kMostRoles ? names_.text(row) : "(other roles)");
    entries_.emplace_back();
  }
  return roles_[row] = role_names_.size() - 1;
}

ScopeTable::Entry& ScopeTable::touch(std::uint32_t role, RowKey row, std::uint32_t name) {
  std::vector<Entry*>& entries = entries_[role];
  if (row.number >= entries.size()) entries.resize(row.number + 1);
  Entry*& entry = entries[row.number];
  if (entry == nullptr) {
    entry = &store_.emplace_back();
    if (!NameRows::is_shared(row.name_row())) entry->site = site_kind(reader_, name);
  }
  entry->turn = turn_;
  touched_.push_back({entry, row, entry->total_ns, entry->self_ns});
  return *entry;
}

void ScopeTable::end_turn(LaunchMeter* launch) {
  for (const auto& [entry, row, total_ns, self_ns] : touched_) {
    if (launch) launch->add_row(row.number, entry->total_ns - total_ns, entry->self_ns - self_ns);
  }
  touched_.clear();
  ++turn_;
}

void ScopeTable::list(const LaunchMeter& meter, Summary& summary) const {
  std::map<RowKey, std::pair<ScopeTotals, Noise>> rows;
  for (const std::vector<Entry*>& entries : entries_) {
    for (std::uint32_t number = 0; number < entries.size(); ++number) {
      if (entries[number] == nullptr || RowKey(number).kind() == RowKind::wait) continue;
      auto& [totals, noise] = rows[RowKey(number)];
      totals.add(*entries[number]);
      add_alike(noise, entries[number]->totals, entries[number]->selves);
    }
  }
  for (const auto& [key, samples] : meter.samples()) {
    const auto found = rows.find(RowKey(key.first));
    if (found != rows.end()) add_alike(found->second.second, samples.total, samples.self);
  }
  for (auto& [row, figures] : rows) {
    auto& [totals, noise] = figures;
    add_percentiles(noise, totals.durations);
    const bool apart =
        row.kind() == RowKind::other_lanes && rows.contains({row.name_row(), RowKind::scope});
    std::vector<ScopeStats>& list = apart ? summary.other_lanes : summary.scopes;
    list.push_back(totals.stats(names_.text(row.name_row()), row.kind()));
    list.back().noise = noise;
  }
  for (auto* list : {&summary.scopes, &summary.other_lanes}) {
    std::ranges::sort(*list, [](const ScopeStats& a, const ScopeStats& b) {
      return std::tie(b.total_ns, a.name, a.async) < std::tie(a.total_ns, b.name, b.async);
    });
  }
  if (!roles_.empty()) summary.roles = by_role();
}

std::vector<Group> ScopeTable::by_role() const {
  std::vector<Group> groups;
  for (std::uint32_t role = 0; role < entries_.size(); ++role) {
    RoleRows rows;
    for (std::uint32_t number = 0; number < entries_[role].size(); ++number) {
      if (const Entry* entry = entries_[role][number]) rows[role][RowKey(number)] = entry;
    }
    if (rows.empty()) continue;
    const bool has_role = role != LaunchMeter::kNoRole;
    groups.push_back(
        make_group(has_role ? role_names_[role] : "(no role)", rows, names_, role_names_));
  }
  std::ranges::sort(groups, {}, [](const Group& group) {
    const std::string& role = group.scopes[0].role;
    return std::pair<bool, std::string_view>(role.empty(), role);
  });
  return groups;
}

}  // namespace accelscope::trace
