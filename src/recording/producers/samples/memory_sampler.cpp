#include "recording/producers/samples/memory_sampler.hpp"

#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>

#include "accelscope/system.hpp"
#include "core/parse.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope::recording {
namespace {

struct Tree {
  std::set<std::uint64_t> pids;
  std::uint64_t resident_bytes = 0;
};

Tree process_tree(std::uint64_t root) {
  std::multimap<std::uint64_t, std::uint64_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = parse_unsigned(entry.path().filename().native());
    std::string stat;
    if (!pid || !std::getline(std::ifstream(entry.path() / "stat"), stat, '\0')) continue;
    // The name before the last bracket may hold anything.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    std::uint64_t parent = 0;
    if (fields >> state >> parent) children.emplace(parent, *pid);
  }

  Tree tree;
  for (std::vector<std::uint64_t> pending{root}; !pending.empty();) {
    const std::uint64_t pid = pending.back();
    pending.pop_back();
    if (!tree.pids.insert(pid).second) continue;
    std::uint64_t pages = 0;
    std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> pages >> pages;
    tree.resident_bytes += pages * sysconf(_SC_PAGESIZE);
    for (auto [child, end] = children.equal_range(pid); child != end; ++child)
      pending.push_back(child->second);
  }
  return tree;
}

// Unknown unless the device lists one of the tree's processes: in a container it has other ids.
std::optional<std::uint64_t> held_by(const Tree& tree, const DeviceInfo& device) {
  if (!device.processes) return std::nullopt;
  std::optional<std::uint64_t> bytes;
  for (const Process& process : *device.processes) {
    if (!tree.pids.contains(process.pid)) continue;
    if (!process.memory_bytes) return std::nullopt;
    bytes = bytes.value_or(0) + *process.memory_bytes;
  }
  return bytes;
}

}  // namespace

MemorySampler::MemorySampler(trace::Writer& writer)
    : writer_(writer),
      stream_(writer),
      source_(writer.add_source({trace::SourceKind::memory, "Memory", "CLOCK_MONOTONIC"})) {}

void MemorySampler::sample(std::uint64_t root_pid) {
  const Tree tree = process_tree(root_pid);
  const Machine machine = System::current().read({.details = false, .sensors = false});
  std::vector<Event> events;
  const std::int64_t now = host_time_ns();
  const auto gauge = [&](const std::string& name, std::uint64_t bytes) {
    events.push_back({now, bytes, writer_.intern(name), EventKind::gauge});
    peaks_[name] = std::max(peaks_[name], bytes);
  };

  if (tree.resident_bytes != 0) gauge("host, the command", tree.resident_bytes);
  if (machine.host.memory.used_bytes) gauge("host, all", *machine.host.memory.used_bytes);
  for (const DeviceInfo& device : machine.devices) {
    if (device.memory.used_bytes) gauge(device.id + ", all", *device.memory.used_bytes);
    if (const auto bytes = held_by(tree, device)) gauge(device.id + ", the command", *bytes);
  }
  stream_.append({.track = {.source = source_}, .events = events});
}

}  // namespace accelscope::recording
