#pragma once

#include <map>
#include <string>
#include <string_view>

#include "accelscope/machine.hpp"
#include "backends/linux/tree.hpp"
#include "core/lazy.hpp"

namespace accelscope {

/// What a process's control groups say it belongs to. Each may be empty.
struct Membership {
  std::string job;
  std::string container;
  std::string pod_uid;
};

/// From the text of /proc/PID/cgroup, in version 1 or 2.
[[nodiscard]] Membership parse_cgroups(std::string_view text);

/// Finds what processes are called and whose they are. It remembers all that it finds, so keep one
/// only briefly. Thread-safe, and a process whose files hang holds up no other.
class Owners {
 public:
  Owners(Tree tree, bool in_full) : tree_(std::move(tree)), in_full_(in_full) {}

  /// Whether it tells more than a name.
  [[nodiscard]] bool in_full() const { return in_full_; }
  [[nodiscard]] Process identify(std::uint64_t pid) const;

 private:
  struct Pod {
    std::string name;
    std::string name_space;
  };
  using Pods = std::map<std::string, Pod>;  ///< By pod UID and by container id.

  void describe(Process& process) const;
  [[nodiscard]] Text user_of(std::uint64_t pid) const;
  [[nodiscard]] Pods list_pods() const;
  [[nodiscard]] const Pod* find_pod(const Membership& member) const;

  Tree tree_;
  bool in_full_;
  mutable std::map<std::uint64_t, std::string> users_;
  mutable std::map<std::uint64_t, Process> processes_;
  Lazy<Pods> pods_;
};

}  // namespace accelscope
