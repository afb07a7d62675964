#include "backends/amd/kfd.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "backends/linux/pci.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope::amd {
namespace {

constexpr const char* kNodes = "sys/class/kfd/kfd/topology/nodes";
constexpr std::uint64_t kPublicFrameBuffer = 1;
constexpr std::uint64_t kPrivateFrameBuffer = 2;
constexpr std::uint64_t kXgmiLink = 11;

// Without power management, as in most virtual functions, KFD writes 100 in place of the clock.
Count real_clock(Count mhz) {
  if (mhz.value_or(0) == 100) return unsupported("the driver does not manage the clock");
  return nonzero(std::move(mhz));
}

// 90010 is gfx90a: two decimal digits a part, and the last two parts are written in hex.
Text arch_name(const Count& version) {
  if (!version) return version.unknown();
  return fmt::format("gfx{}{:x}{:x}", *version / 10000, *version / 100 % 100, *version % 100);
}

// ROCr skips a node whose render device is missing or is denied by a cgroup, as in a container.
bool is_passed_in(const Tree& tree, const KfdNode& node) {
  if (!node.render_minor || (!tree.live() && !tree.exists("dev/kfd"))) return true;
  const int error = tree.denial(fmt::format("dev/dri/renderD{}", *node.render_minor), R_OK | W_OK);
  return error != ENOENT && error != EPERM;
}

}  // namespace

std::string KfdNode::folder() const { return fmt::format("{}/{}", kNodes, number); }

std::string KfdNode::address(bool without_partition) const {
  return pci_address(domain, location >> 8 & 0xff, location >> 3 & 0x1f,
                     without_partition ? 0 : location & 7);
}

std::optional<KfdNode> parse_kfd_node(std::string_view properties) {
  const auto number = [&](const char* key) { return find_number(properties, key); };
  const Count simds = number("simd_count");
  const Count location = number("location_id");
  const std::uint64_t vendor = number("vendor_id").value_or(0);
  if ((simds ? *simds == 0 : vendor == 0) || !location) return {};
  KfdNode node{.render_minor = number("drm_render_minor"),
               .domain = number("domain").value_or(0),
               .location = *location,
               .unique_id = number("unique_id").value_or(0),
               .arch = arch_name(nonzero(number("gfx_target_version"))),
               .dies = nonzero(number("num_xcc"))};
  if (const Count device = number("device_id")) node.pci_id = pci_id(vendor, *device);
  const Count per_unit = nonzero(number("simd_per_cu"));
  node.compute_units = !simds ? simds : !per_unit ? per_unit : nonzero(*simds / *per_unit);
  return node;
}

std::vector<KfdNode> read_kfd_nodes(const Tree& tree) {
  std::vector<KfdNode> nodes;
  std::uint64_t usable = 0;
  Tree::Buffer buffer;
  for (const std::uint64_t number : tree.numbered(kNodes)) {
    const auto text = tree.view(fmt::format("{}/{}/properties", kNodes, number), buffer);
    auto node = parse_kfd_node(text.value_or(""));
    if (!node) continue;
    node->number = number;
    node->gpu_index = is_passed_in(tree, *node)
                          ? Count(usable++)
                          : unsupported("its render device is not open to this process");
    nodes.push_back(std::move(*node));
  }
  return nodes;
}

KfdMemory read_kfd_memory(const Tree& tree, const KfdNode& node) {
  const Count none = unsupported("KFD lists no memory bank for it");
  KfdMemory memory{none, none, none};
  for (const std::uint64_t bank : tree.numbered(node.folder() + "/mem_banks")) {
    const std::string folder = fmt::format("{}/mem_banks/{}/", node.folder(), bank);
    const Text text = tree.text(folder + "properties");
    const auto number = [&](const char* key) {
      return text ? find_number(*text, key) : Count(text.unknown());
    };
    const std::uint64_t heap = number("heap_type").value_or(kPublicFrameBuffer);
    if (heap != kPublicFrameBuffer && heap != kPrivateFrameBuffer) continue;
    if (memory.used_file.empty()) {
      memory = {nonzero(number("size_in_bytes")), nonzero(number("width")),
                real_clock(number("mem_clk_max")), folder + "used_memory"};
    } else {
      memory.size_bytes = add(memory.size_bytes, number("size_in_bytes"));
    }
  }
  return memory;
}

std::vector<KfdLink> read_kfd_links(const Tree& tree, const KfdNode& node) {
  std::vector<KfdLink> links;
  Tree::Buffer buffer;
  const std::string folder = node.folder() + "/io_links";
  for (const std::uint64_t link : tree.numbered(folder)) {
    const auto text = tree.view(fmt::format("{}/{}/properties", folder, link), buffer).value_or("");
    if (const Count peer = find_number(text, "node_to")) {
      links.push_back({*peer, find_number(text, "type").value_or(0) == kXgmiLink,
                       multiply(nonzero(find_number(text, "max_bandwidth")), 1'000'000)});
    }
  }
  return links;
}

std::optional<std::map<std::uint64_t, std::uint64_t>> read_kfd_processes(
    const Tree& tree, const std::vector<std::uint64_t>& gpu_ids) {
  constexpr const char* kProcesses = "sys/class/kfd/kfd/proc";
  if (gpu_ids.empty() || !tree.exists(kProcesses)) return {};
  std::map<std::uint64_t, std::uint64_t> held;
  for (const std::uint64_t pid : tree.numbered(kProcesses)) {
    for (const std::uint64_t id : gpu_ids) {
      // A process has this file for every GPU that it may use, whether or not it does.
      const Count bytes = tree.number(fmt::format("{}/{}/vram_{}", kProcesses, pid, id));
      if (bytes.value_or(0) != 0) held[pid] += *bytes;
      if (!bytes && bytes.unknown().reason != Reason::unsupported) return {};
    }
  }
  return held;
}

bool is_cpu_node(const Tree& tree, std::uint64_t number) {
  const Text text = tree.text(fmt::format("{}/{}/properties", kNodes, number));
  return find_number(text.value_or(""), "cpu_cores_count").value_or(0) != 0;
}

Count parse_max_clock(std::string_view levels) {
  std::uint64_t highest = 0;
  const std::string text = lowercase(levels);
  for (std::string_view line : split(text, '\n')) {
    take_until(line, ':');
    const std::size_t unit = line.find("mhz");
    if (unit == line.npos) continue;
    highest = std::max(highest, parse_unsigned(line.substr(0, unit)).value_or(0));
  }
  if (highest == 0) return Unknown{Reason::invalid, "the driver lists no clock level"};
  return highest;
}

}  // namespace accelscope::amd
