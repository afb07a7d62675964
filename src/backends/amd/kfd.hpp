#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/reading.hpp"
#include "backends/linux/tree.hpp"

namespace accelscope::amd {

inline constexpr std::string_view kKfdGeneration = "sys/class/kfd/kfd/topology/generation_id";

/// A GPU, or one compute partition of one, in the KFD topology.
struct KfdNode {
  std::uint64_t number = 0;
  Count gpu_index;  ///< Among the GPU nodes that this process may use, as ROCr counts.
  Count render_minor;
  std::uint64_t domain = 0;
  std::uint64_t location = 0;  ///< Bus, device and function; a partition's number is in the last.
  std::uint64_t unique_id = 0;
  std::string pci_id;
  Text arch;
  Count compute_units;
  Count dies;

  [[nodiscard]] std::string folder() const;
  [[nodiscard]] std::string address(bool without_partition) const;
};

struct KfdMemory {
  Count size_bytes;  ///< The partition's share. The other figures are the whole card's.
  Count bus_width_bits;
  Count max_clock_mhz;
  std::string used_file;  ///< Only ROCm's own build of the driver has it.
};

struct KfdLink {
  std::uint64_t node;
  bool is_xgmi;
  Count bytes_per_second;
};

/// Nothing for a CPU node, or one whose place on the bus is not told.
[[nodiscard]] std::optional<KfdNode> parse_kfd_node(std::string_view properties);
[[nodiscard]] std::vector<KfdNode> read_kfd_nodes(const Tree& tree);
[[nodiscard]] KfdMemory read_kfd_memory(const Tree& tree, const KfdNode& node);
[[nodiscard]] std::vector<KfdLink> read_kfd_links(const Tree& tree, const KfdNode& node);

/// The bytes that each process holds on these nodes, by the host's process id.
[[nodiscard]] std::optional<std::map<std::uint64_t, std::uint64_t>> read_kfd_processes(
    const Tree& tree, const std::vector<std::uint64_t>& gpu_ids);

[[nodiscard]] bool is_cpu_node(const Tree& tree, std::uint64_t number);

/// The highest level in a pp_dpm_ file, whichever is current.
[[nodiscard]] Count parse_max_clock(std::string_view levels);

}  // namespace accelscope::amd
