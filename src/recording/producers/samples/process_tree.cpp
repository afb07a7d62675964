#include "recording/producers/samples/process_tree.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "core/parse.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope::recording {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

std::string read_entry(std::uint64_t pid, const char* name) {
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/{}", pid, name)), text, '\0');
  return text;
}

std::multimap<std::uint64_t, std::uint64_t> children_by_parent() {
  std::multimap<std::uint64_t, std::uint64_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = parse_unsigned(entry.path().filename().native());
    const std::string stat = pid ? read_entry(*pid, "stat") : "";
    // The name before the last bracket may hold anything.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    std::uint64_t parent = 0;
    if (fields >> state >> parent) children.emplace(parent, *pid);
  }
  return children;
}

// Each page divided by the number of processes that have it.
std::optional<std::uint64_t> proportional_bytes(std::uint64_t pid) {
  return parse_bytes(find_value(read_entry(pid, "smaps_rollup"), "Pss"));
}

bool same_processes(const ProcessTree::Bytes& one, const ProcessTree::Bytes& other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                    [](const auto& a, const auto& b) { return a.first == b.first; });
}

}  // namespace

std::uint64_t highest_resident_bytes(std::uint64_t pid) {
  return parse_bytes(find_value(read_entry(pid, "status"), "VmHWM")).value_or(0);
}

ProcessTree::Bytes ProcessTree::list() const {
  const auto children = children_by_parent();
  Bytes members;
  std::set<std::uint64_t> seen{left_out_};
  for (std::vector<std::uint64_t> pending{root_}; !pending.empty();) {
    const std::uint64_t pid = pending.back();
    pending.pop_back();
    if (!seen.insert(pid).second) continue;
    std::uint64_t pages = 0;
    std::istringstream(read_entry(pid, "statm")) >> pages >> pages;
    if (pages != 0 && (with_root_ || pid != root_)) members[pid] = pages * sysconf(_SC_PAGESIZE);
    for (auto [child, end] = children.equal_range(pid); child != end; ++child) {
      pending.push_back(child->second);
    }
  }
  return members;
}

// Shares come from a walk of the page tables, during which a process cannot map memory. So they
// are measured seldom, and the cheap resident sets carry them forward.
std::optional<std::uint64_t> ProcessTree::resident_bytes() {
  resident_ = list();
  if (resident_.empty()) return std::nullopt;
  if (resident_.size() == 1) return resident_.begin()->second;
  const std::int64_t start = host_time_ns();
  const std::int64_t wait = same_processes(resident_, counted_elsewhere_)
                                ? std::max(kSecond, 100 * measuring_took_ns_)
                                : 4 * measuring_took_ns_;
  if (start - measured_ns_ >= wait) {
    counted_elsewhere_.clear();
    for (const auto& [pid, bytes] : resident_) {
      counted_elsewhere_[pid] = bytes - std::min(bytes, proportional_bytes(pid).value_or(bytes));
    }
    measured_ns_ = host_time_ns();
    measuring_took_ns_ = measured_ns_ - start;
    if (!same_processes(resident_, list())) counted_elsewhere_.clear();
  }
  if (!same_processes(resident_, counted_elsewhere_)) return std::nullopt;
  std::uint64_t total = 0;
  for (const auto& [pid, bytes] : resident_)
    total += bytes - std::min(bytes, counted_elsewhere_[pid]);
  return total;
}

std::uint64_t ProcessTree::highest_bytes() {
  if (at_first_look_.empty()) {
    for (const auto& [pid, bytes] : resident_)
      at_first_look_[pid] = with_root_ ? highest_resident_bytes(pid) : 0;
  }
  std::uint64_t highest = 0;
  for (const auto& [pid, resident] : resident_) {
    const auto before = at_first_look_.find(pid);
    const std::uint64_t bytes = highest_resident_bytes(pid);
    if (before == at_first_look_.end() || bytes > before->second)
      highest = std::max(highest, bytes);
  }
  return highest;
}

}  // namespace accelscope::recording
