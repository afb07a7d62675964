#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace accelscope::recording {

/// The scopes that are open on one thread. Its tasks, such as those of asyncio, take turns on it,
/// so each that has a scope open gets a lane of its own, in which scopes nest.
class OpenScopes {
 public:
  /// Returns the scope's lane.
  std::uint16_t begin(std::uint64_t task, std::string_view name, bool is_recorded);
  /// The same, or none if the scope's begin was not recorded.
  std::optional<std::uint16_t> end(std::uint64_t task, std::string_view name);

  [[nodiscard]] std::uint16_t lane_of(std::uint64_t task) const;
  [[nodiscard]] bool empty() const { return tasks_.empty(); }

 private:
  struct Scope {
    std::size_t name_hash = 0;
    bool is_recorded = false;
  };
  struct Task {
    std::uint16_t lane = 0;
    std::vector<Scope> scopes;
  };

  std::unordered_map<std::uint64_t, Task> tasks_;
  std::set<std::uint16_t> free_lanes_;  // With those of the tasks, they count up from 0.
};

}  // namespace accelscope::recording
