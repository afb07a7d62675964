#include "backends/amd/card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backends/fixed_probe.hpp"
#include "backends/linux/meminfo.hpp"
#include "catalog/chip_file.hpp"
#include "catalog/match.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope::amd {
namespace {

Text uuid_text(std::uint64_t unique_id) {
  if (unique_id == 0) return unsupported("the device has no unique id");
  return fmt::format("GPU-{:016x}", unique_id);
}

Text mode_name(Text text) {
  if (!text) return text;
  std::string name = *text;
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char c) { return toupper(c); });
  const bool is_compute = name.size() == 3 && name.ends_with("PX");
  if (is_compute || (name.starts_with("NPS") && parse_unsigned(name.substr(3)))) return name;
  return Unknown{Reason::invalid, "the driver names no known mode"};
}

bool is_apu_target(const std::string& arch) {
  constexpr std::string_view kTargets[] = {"gfx902",  "gfx909",  "gfx90c",  "gfx1013",
                                           "gfx1033", "gfx1035", "gfx1036", "gfx1103"};
  return arch.starts_with("gfx115") ||
         std::count(std::begin(kTargets), std::end(kTargets), arch) != 0;
}

}  // namespace

Card::Card(const Tree& tree, const Catalog& catalog, const BusDevice& device,
           const std::vector<KfdNode>& nodes, std::shared_ptr<const NodeOwners> owners)
    : BusProbe(tree, device, unsupported("sysfs does not show the device")),
      owners_(std::move(owners)),
      layout_(read_layout()) {
  identity.name = sysfs_text("product_name");
  identity.uuid = uuid_text(parse_unsigned(sysfs_text("unique_id").value_or(""), 16).value_or(0));
  identity.compute_partition = mode_name(sysfs_text("current_compute_partition"));
  identity.memory_partition = mode_name(sysfs_text("current_memory_partition"));
  if (!folder_.empty()) {
    total_file_ = folder_ + "/mem_info_vram_total";
    used_file_ = folder_ + "/mem_info_vram_used";
  }
  const Chip* chip = catalog::match(catalog, {"amd", identity.pci_id.value_or("")}).chip;
  if (!nodes.empty()) adopt(chip, nodes);
  choose_pool(chip);
}

MemoryUsage Card::pool(const char* name) const {
  if (folder_.empty()) return {};
  return {.total_bytes = tree_.number(fmt::format("{}/mem_info_{}_total", folder_, name)),
          .used_bytes = tree_.number(fmt::format("{}/mem_info_{}_used", folder_, name))};
}

// An APU's VRAM is a carve-out of system memory, or nothing. Where GTT is the larger, the kernel
// sends compute's allocations there, and KFD's bank is each device's share of it.
void Card::choose_pool(const Chip* chip) {
  is_apu_ = (chip != nullptr && chip->memory.unified) || is_apu_target(identity.arch.value_or(""));
  if (!is_apu_) return;
  identity.memory.unified = true;
  const std::uint64_t carve_out = pool("vram").total_bytes.value_or(0);
  for (const Count& limit : {pool("gtt").total_bytes, kfd_memory_.size_bytes}) {
    if (limit.value_or(0) > carve_out && *limit < system_pool_bytes_.value_or(UINT64_MAX)) {
      system_pool_bytes_ = limit;
    }
  }
  if (!system_pool_bytes_) return;
  uses_system_pool = true;
  used_file_ = folder_ + "/mem_info_gtt_used";
  if (!tree_.exists(used_file_) && !kfd_memory_.used_file.empty())
    used_file_ = kfd_memory_.used_file;
}

// The pool is only a limit, so nothing is free in it that the host does not have.
MemoryUsage Card::system_pool_usage() const {
  MemoryUsage host = system_usage(tree_);
  if (host.total_bytes.value_or(UINT64_MAX) <= *system_pool_bytes_) return host;
  MemoryUsage memory{.total_bytes = system_pool_bytes_, .used_bytes = tree_.number(used_file_)};
  if (!memory.used_bytes) return memory;
  const std::uint64_t left =
      *memory.total_bytes - std::min(*memory.total_bytes, *memory.used_bytes);
  memory.free_bytes = {std::min(left, host.free_bytes.value_or(left)), Source::derived};
  return memory;
}

Text Card::sysfs_text(const char* name) const {
  if (folder_.empty()) return unsupported("sysfs does not show the device");
  return tree_.text(folder_ + "/" + name);
}

std::string Card::read_layout() const {
  return join({tree_.text(kKfdGeneration).value_or(""),
               sysfs_text("current_compute_partition").value_or(""),
               sysfs_text("current_memory_partition").value_or("")});
}

void Card::adopt(const Chip* chip, const std::vector<KfdNode>& nodes) {
  const KfdNode& first = first_node_.emplace(nodes.front());
  identity.arch = first.arch;
  kfd_memory_ = read_kfd_memory(tree_, first);
  const Count count = count_partitions(chip, nodes);
  const auto whole = [&](const Count& share) {
    return !count ? count : *count == 1 ? share : multiply(share, *count);
  };
  identity.compute_units = whole(first.compute_units);
  identity.dies = whole(first.dies);
  kfd_memory_.size_bytes = whole(kfd_memory_.size_bytes);
  std::set<std::uint64_t> unique_ids;
  for (const KfdNode& node : nodes) {
    unique_ids.insert(node.unique_id);
    if (const Count id = tree_.number(node.folder() + "/gpu_id")) gpu_ids_.push_back(*id);
  }
  // ROCr matches KFD's id, which need not be the one in sysfs.
  // Newer kernels give each partition an id of its own, which is then not the card's.
  if (unique_ids.size() == 1) identity.uuid = uuid_text(first.unique_id);
  if (count.value_or(0) == 1) {
    identity.runtime_index = first.gpu_index;
    return;
  }
  identity.runtime_index = unsupported("the runtime sees its partitions, not the card");
  for (const KfdNode& node : nodes) {
    add_partition(node, nodes.size() > 1 && unique_ids.size() == nodes.size());
  }
  // The last share is a little smaller than the others, so a sum is exact where all are seen.
  Count sum = 0;
  for (const auto& part : partitions) sum = add(sum, part->identity.memory.total_bytes);
  if (sum && count.value_or(0) == nodes.size()) kfd_memory_.size_bytes = sum;
}

// Some partitions may be hidden, so a count of nodes is the last resort.
Count Card::count_partitions(const Chip* chip, const std::vector<KfdNode>& nodes) {
  const KfdNode& first = nodes.front();
  for (const ComputeMode& mode :
       chip != nullptr ? chip->compute_modes : std::vector<ComputeMode>()) {
    const bool is_current = first.dies ? *first.dies == chip->dies / mode.partitions
                                       : identity.compute_partition.value_or("") == mode.name;
    if (!is_current) continue;
    fill_gap(identity.compute_partition, Text(mode.name, Source::derived));
    return mode.partitions;
  }
  const bool looks_whole = nodes.size() == 1 && first.address(false) == identity.pci.value_or("") &&
                           identity.compute_partition.value_or("SPX") == "SPX";
  if (looks_whole) return 1;
  return unsupported("the catalog does not tell how many partitions it has in this mode");
}

void Card::add_partition(const KfdNode& node, bool has_own_uuid) {
  const Unknown card_wide = unsupported("the driver tells it only for the whole card");
  DeviceInfo part{.name = identity.name,
                  .pci = identity.pci,
                  .pci_id = identity.pci_id,
                  .uuid = has_own_uuid ? uuid_text(node.unique_id) : card_wide,
                  .runtime_index = node.gpu_index,
                  .arch = node.arch,
                  .compute_units = node.compute_units,
                  .dies = node.dies};
  visit_memory(part.memory, [&](Part, const char*, auto& reading) { reading = card_wide; });
  const KfdMemory memory = read_kfd_memory(tree_, node);
  part.memory.total_bytes = memory.size_bytes;
  part.memory.max_clock_mhz = memory.max_clock_mhz;
  part.processes = card_wide;
  auto probe = std::make_shared<FixedProbe>(std::move(part));
  probe->complete = false;
  probe->partition_index = node.location & 7;
  partitions.push_back(std::move(probe));
}

MemoryUsage Card::usage() const {
  if (uses_system_pool) return system_pool_usage();
  MemoryUsage memory;
  if (!folder_.empty()) {
    memory.total_bytes = tree_.number(total_file_);
    memory.used_bytes = tree_.number(used_file_);
    if (!memory.used_bytes && !tree_.exists(folder_)) {
      return unknown_usage({Reason::device_lost, fmt::format("/{} is gone", folder_)});
    }
  }
  // An MI300A has no VRAM at all.
  if (memory.total_bytes ? *memory.total_bytes == 0 : is_apu_) {
    return unknown_usage(unsupported("the driver tells of no memory of its own"));
  }
  fill_gap(memory.total_bytes, kfd_memory_.size_bytes);
  // Every partition's file holds the whole card's figure, so one is read and none are added.
  if (!memory.used_bytes && !kfd_memory_.used_file.empty()) {
    fill_gap(memory.used_bytes, tree_.number(kfd_memory_.used_file));
  }
  return memory;
}

std::vector<MemoryModule> Card::modules() const {
  std::vector<MemoryModule> pools;
  const auto offer = [&](const char* file, const char* name) {
    const MemoryUsage usage = pool(file);
    if (usage.total_bytes.value_or(0) != 0) pools.push_back({{usage}, name, false});
  };
  if (uses_system_pool) offer("vram", "VRAM");
  offer("gtt", "GTT");
  return pools;
}

// KFD lists every user's compute processes, where /proc shows only one's own open files.
void Card::list_processes(ProcessTable& processes, DeviceInfo& info) const {
  using Pools = ProcessTable::Pools;
  list_clients(processes, uses_system_pool ? Pools::system : Pools::device, info);
  const auto computing = read_kfd_processes(tree_, gpu_ids_);
  std::vector<Process> all = info.processes.value_or({});
  // In a container KFD's ids are the host's, so the two lists cannot be joined.
  if (!computing || (!all.empty() && !processes.has_host_ids())) return;
  std::map<std::uint64_t, std::size_t> places;
  for (std::size_t i = 0; i < all.size(); ++i) places[all[i].pid] = i;
  for (const auto& [pid, bytes] : *computing) {
    const auto [place, is_new] = places.emplace(pid, all.size());
    if (is_new) all.push_back(processes.driver_process(pid, bytes));
    Process& process = all[place->second];
    if (process.memory_bytes.value_or(0) < bytes) process.memory_bytes = bytes;
    process.utilization_percent = unsupported("amdgpu does not time the queues that ROCm uses");
  }
  info.processes = std::move(all);
}

void Card::describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const {
  BusProbe::describe(query, processes, info);
  if (query.details) {
    const Text levels = sysfs_text("pp_dpm_mclk");
    info.memory.max_clock_mhz = levels ? parse_max_clock(*levels) : levels.unknown();
    fill_gap(info.memory.max_clock_mhz, kfd_memory_.max_clock_mhz);
    info.memory.bus_width_bits = kfd_memory_.bus_width_bits;
    if (first_node_) read_links(info);
  }
  if (query.sensors && !folder_.empty()) {
    info.utilization_percent = scaled(tree_.number(folder_ + "/gpu_busy_percent"), 1);
  }
}

// Partitions repeat their card's links, so the first one's stand for all.
void Card::read_links(DeviceInfo& info) const {
  std::vector<Link> links;
  std::set<std::string> seen{identity.pci.value_or("")};
  for (const KfdLink& link : read_kfd_links(tree_, *first_node_)) {
    const auto owner = owners_->find(link.node);
    if (owner == owners_->end()) {
      // KFD numbers a CPU node as its NUMA node, and links to node 0 where there is none. The link
      // is PCIe, but xGMI on an MI250X or MI300A.
      if (!info.numa_node && (!link.is_xgmi || is_cpu_node(tree_, link.node)) &&
          sysfs_text("numa_node").value_or("") != "-1") {
        info.numa_node = {link.node, Source::derived};
      }
    } else if (link.is_xgmi && seen.insert(owner->second).second) {
      links.push_back({owner->second, "xgmi", link.bytes_per_second});
    }
  }
  info.links = links;
}

}  // namespace accelscope::amd
