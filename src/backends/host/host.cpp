#include "backends/host/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "backends/linux/meminfo.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"

namespace accelscope::host {
namespace {

struct Cgroup {
  std::string limit;
  std::string current;
  std::string statistics;
  bool is_v2;
};

// This process's memory cgroup and those above it, since the limit of any of them applies.
std::vector<Cgroup> find_cgroups(const Tree& tree) {
  std::vector<Cgroup> groups;
  const std::string membership = tree.text("proc/self/cgroup").value_or("0::/");
  for (std::string_view line : split(membership, '\n')) {
    take_until(line, ':');
    const auto controllers = split(take_until(line, ':'), ',');
    const bool v2 = controllers.empty();
    if (!v2 && std::count(controllers.begin(), controllers.end(), "memory") == 0) continue;
    if (!line.starts_with('/') || line == "/") line = {};
    for (;; line = line.substr(0, line.rfind('/'))) {
      const std::string stem = fmt::format("sys/fs/cgroup{}{}/memory.", v2 ? "" : "/memory", line);
      Cgroup group{stem + (v2 ? "max" : "limit_in_bytes"),
                   stem + (v2 ? "current" : "usage_in_bytes"), stem + "stat", v2};
      if (tree.exists(group.limit)) groups.push_back(std::move(group));
      if (line.empty()) break;
    }
  }
  return groups;
}

// What the kernel would take back before it refuses memory, as MemAvailable counts it.
std::uint64_t reclaimable(std::string_view statistics, bool is_v2) {
  const auto bytes = [&](const char* key) {
    return parse_unsigned(find_value(statistics, key)).value_or(0);
  };
  return is_v2 ? bytes("inactive_file") + bytes("active_file") + bytes("slab_reclaimable")
               : bytes("total_inactive_file") + bytes("total_active_file");
}

struct GpuNode {
  std::string file;
  std::string total_key;
  std::string free_key;
};

// On Grace and POWER9 machines, a GPU's own memory is a NUMA node, which MemTotal includes.
std::vector<GpuNode> find_gpu_nodes(const Tree& tree) {
  constexpr const char* kNodes = "sys/devices/system/node";
  const auto nodes = tree.numbered(kNodes, "node");
  const auto has_cpus = [&](std::uint64_t node) {
    return node == 0 || bool(tree.text(fmt::format("{}/node{}/cpulist", kNodes, node)));
  };
  // Asking the GPU's driver takes its lock, which other machines need not risk.
  if (std::all_of(nodes.begin(), nodes.end(), has_cpus)) return {};
  std::vector<GpuNode> found;
  for (const std::string& gpu : tree.list("proc/driver/nvidia/gpus")) {
    const Text status = tree.text(fmt::format("proc/driver/nvidia/gpus/{}/numa_status", gpu));
    const Count node = find_number(status.value_or(""), "Node");
    if (!node || has_cpus(*node)) continue;
    found.push_back({fmt::format("{}/node{}/meminfo", kNodes, *node),
                     fmt::format("Node {} MemTotal", *node),
                     fmt::format("Node {} MemFree", *node)});
  }
  return found;
}

void leave_out(const Tree& tree, const GpuNode& node, MemoryUsage& memory) {
  Tree::Buffer buffer;
  const std::string_view text = tree.view(node.file, buffer).value_or("");
  const std::uint64_t size = find_number(text, node.total_key).value_or(0);
  const auto less = [](Count& whole, std::uint64_t part) {
    if (whole) whole = {*whole - std::min(*whole, part), Source::derived};
  };
  less(memory.total_bytes, size);
  less(memory.free_bytes, find_number(text, node.free_key).value_or(size));
  if (memory.free_bytes.value_or(0) > *memory.total_bytes) memory.free_bytes = memory.total_bytes;
}

class HostProbe final : public Probe {
 public:
  explicit HostProbe(const Tree& tree)
      : tree_(tree), cgroups_(find_cgroups(tree)), gpu_nodes_(find_gpu_nodes(tree)) {
    identity.id = identity.vendor = identity.backend = "host";
    identity.name = tree.text("proc/sys/kernel/hostname");
    if (tree.live()) identity.compute_units = std::thread::hardware_concurrency();
    complete = true;
  }

  [[nodiscard]] MemoryUsage usage() const override {
    MemoryUsage memory = system_usage(tree_);
    if (!memory.total_bytes) return memory;
    for (const GpuNode& node : gpu_nodes_) leave_out(tree_, node, memory);
    const std::uint64_t installed = *memory.total_bytes;
    for (const Cgroup& group : cgroups_) {
      Tree::Buffer buffer;
      const auto limit = parse_unsigned(tree_.view(group.limit, buffer).value_or("max"));
      if (!limit || *limit >= installed) continue;
      memory.total_bytes = {std::min(*limit, *memory.total_bytes), Source::derived};
      const Count current = tree_.number(group.current);
      if (!current) memory.free_bytes = current;
      if (!memory.free_bytes) continue;
      const std::string_view statistics = tree_.view(group.statistics, buffer).value_or("");
      const std::uint64_t cache = reclaimable(statistics, group.is_v2);
      const std::uint64_t held = std::min(*limit, *current - std::min(*current, cache));
      memory.free_bytes = {std::min(*memory.free_bytes, *limit - held), Source::derived};
    }
    return memory;
  }

 private:
  Tree tree_;
  std::vector<Cgroup> cgroups_;
  std::vector<GpuNode> gpu_nodes_;
};

}  // namespace

std::shared_ptr<Probe> open(const Tree& tree) { return std::make_shared<HostProbe>(tree); }

std::vector<NumaNode> numa_nodes(const Tree& tree) {
  std::vector<NumaNode> nodes;
  for (const std::uint64_t index : tree.numbered("sys/devices/system/node", "node")) {
    const std::string folder = fmt::format("sys/devices/system/node/node{}/", index);
    const std::string memory = tree.text(folder + "meminfo").value_or("");
    nodes.push_back({index, tree.text(folder + "cpulist"),
                     find_number(memory, fmt::format("Node {} MemTotal", index))});
  }
  return nodes;
}

}  // namespace accelscope::host
