#include "recording/producers/host/open_scopes.hpp"

#include <algorithm>

namespace accelscope::recording {
namespace {
// These bound what a program that never ends its scopes can take.
constexpr std::size_t kMostDepth = 1024;
constexpr std::size_t kMostTasks = UINT16_MAX;
}  // namespace

std::uint16_t OpenScopes::begin(std::uint64_t task, std::string_view name, bool is_recorded) {
  if (tasks_.size() >= kMostTasks && !tasks_.contains(task)) task = 0;
  const auto [entry, added] = tasks_.try_emplace(task);
  auto& [lane, scopes] = entry->second;
  if (added) {
    lane =
        free_lanes_.empty() ? tasks_.size() - 1 : free_lanes_.extract(free_lanes_.begin()).value();
  }
  if (scopes.size() == kMostDepth) scopes.erase(scopes.begin(), scopes.begin() + kMostDepth / 2);
  scopes.push_back({std::hash<std::string_view>()(name), is_recorded});
  return lane;
}

std::optional<std::uint16_t> OpenScopes::end(std::uint64_t task, std::string_view name) {
  const auto is_named = [hash = std::hash<std::string_view>()(name)](const Scope& scope) {
    return scope.name_hash == hash;
  };
  const auto has_it = [&](const auto& entry) {
    return std::ranges::any_of(entry.second.scopes, is_named);
  };
  auto owner = tasks_.find(task);
  // One task may end what another began.
  if (owner == tasks_.end() || !has_it(*owner)) owner = std::ranges::find_if(tasks_, has_it);
  if (owner == tasks_.end()) return lane_of(task);

  auto& [lane, scopes] = owner->second;
  const auto scope = std::find_if(scopes.rbegin(), scopes.rend(), is_named);
  const auto result = scope->is_recorded ? std::optional(lane) : std::nullopt;
  scopes.erase(std::next(scope).base());
  if (scopes.empty()) {
    free_lanes_.insert(lane);
    tasks_.erase(owner);
  }
  return result;
}

std::uint16_t OpenScopes::lane_of(std::uint64_t task) const {
  const auto found = tasks_.find(task);
  return found != tasks_.end() ? found->second.lane : 0;
}

}  // namespace accelscope::recording
