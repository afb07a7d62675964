#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "accelscope/machine.hpp"
#include "backends/linux/tree.hpp"

namespace accelscope {

/// What a process's control groups say it belongs to. Each may be empty.
struct Membership {
  std::string job;
  std::string container;
  std::string pod_uid;
};

/// From the text of /proc/PID/cgroup, in version 1 or 2.
[[nodiscard]] Membership parse_cgroups(std::string_view text);

/// Finds whose processes are. It remembers names, so keep one only for one look at the machine.
class Owners {
 public:
  explicit Owners(Tree tree) : tree_(std::move(tree)) {}

  void describe(Process& process);

 private:
  struct Pod {
    std::string name;
    std::string name_space;
  };

  [[nodiscard]] Text user_of(std::uint64_t pid);
  [[nodiscard]] const Pod* find_pod(const Membership& member);

  Tree tree_;
  std::map<std::uint64_t, std::string> users_;
  std::optional<std::map<std::string, Pod>> pods_;  ///< By pod UID and by container id.
};

}  // namespace accelscope
