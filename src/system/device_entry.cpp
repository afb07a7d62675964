#include "system/device_entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/linux/meminfo.hpp"
#include "catalog/fill.hpp"
#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"
#include "system/rules.hpp"
#include "system/verdict.hpp"

namespace accelscope::detail {
namespace {

std::string partition_id(const DeviceInfo& device, const Probe& partition) {
  return fmt::format("{}.{}", device.id, partition.partition_index);
}

}  // namespace

DeviceEntry::DeviceEntry(std::shared_ptr<const Environment> environment,
                         std::shared_ptr<const Probe> probe, const std::string& id,
                         const DeviceEntry* parent)
    : environment_(std::move(environment)),
      probe_(std::move(probe)),
      whole_(parent != nullptr ? parent->probe_ : probe_),
      identity_(probe_->identity),
      is_partition_(parent != nullptr) {
  if (identity_.id.empty()) identity_.id = id;
  if (const Text& name = identity_.name;
      !probe_->complete && name && (name->empty() || valid_utf8(*name) != *name)) {
    identity_.name = Unknown{Reason::invalid, "the driver's name for it is not text"};
  }
  if (parent != nullptr) {
    identity_.vendor = parent->identity_.vendor;
    identity_.backend = parent->identity_.backend;
    const auto& all = parent->probe_->partitions;
    const auto shares = [&](const auto& other) {
      return other->pool && *other->pool == *probe_->pool;
    };
    if (probe_->pool && std::count_if(all.begin(), all.end(), shares) > 1) {
      const Probe& first = **std::find_if(all.begin(), all.end(), shares);
      identity_.memory.shared_pool = partition_id(parent->identity_, first);
    }
  }
  for (const auto& part : probe_->partitions) {
    partitions_.push_back(
        std::make_shared<DeviceEntry>(environment_, part, partition_id(identity_, *part), this));
  }
}

DeviceMemoryInfo DeviceEntry::memory_info() const {
  const MemoryUsage usage =
      uses_host_figures_.load(std::memory_order_relaxed) ? system_usage(tree()) : probe_->usage();
  if (const auto sound = free_and_total(usage)) {
    return {sound->first, sound->second, identity_.simulated};
  }
  const Memory memory = read_memory().memory;
  if (!memory.free_bytes) memory.free_bytes.unknown().raise(identity_.id + ": free memory");
  if (!memory.total_bytes) memory.total_bytes.unknown().raise(identity_.id + ": total memory");
  return {*memory.free_bytes, *memory.total_bytes, identity_.simulated};
}

Memory DeviceEntry::fixed_memory() const {
  if (const Memory* kept = fixed_memory_.peek()) return *kept;
  Memory memory = read({.sensors = false, .processes = false}).memory;
  if (memory.max_clock_mhz && memory.bus_width_bits) fixed_memory_.get([&] { return memory; });
  return memory;
}

catalog::Match DeviceEntry::match(const DeviceInfo& info) const {
  const bool sized = !is_partition_ && !uses_host_figures_ && !probe_->uses_system_pool;
  // A device that only the bus knows may be of any vendor in a user's catalog.
  const bool any_vendor = info.vendor == "pci" || info.vendor == "opencl";
  return catalog::match(
      environment_->catalog,
      {any_vendor ? "" : info.vendor, info.pci_id.value_or(""), probe_->revision, probe_->subsystem,
       info.name.value_or(""), sized ? identity_.compute_units.value_or(0) : 0,
       sized ? info.memory.total_bytes.value_or(0) : 0});
}

// "Not supported" means shared memory only on a part known to have it.
bool DeviceEntry::shares_host_memory(const DeviceInfo& info) const {
  const Count& total = info.memory.total_bytes;
  if (probe_->complete || is_partition_ || total || info.memory.used_bytes ||
      total.unknown().reason != Reason::unsupported) {
    return false;
  }
  if (info.memory.unified) return true;
  const Chip* chip = match(info).chip;
  return chip != nullptr && chip->memory.unified;
}

DeviceInfo DeviceEntry::read_memory() const {
  DeviceInfo info = identity_;
  Memory& memory = info.memory;
  MemoryUsage& usage = memory;
  usage = probe_->usage();
  memory.modules = probe_->modules();
  if (shares_host_memory(info)) {
    uses_host_figures_ = memory.unified = true;
    usage = system_usage(tree());
    visit_figures(memory, [](Part part, const char*, auto& reading) {
      if (part == Part::basic && reading) reading = {*reading, Source::derived};
    });
  }
  settle(usage);
  for (MemoryModule& module : memory.modules) settle(module);
  if (memory.total_bytes && !has_own_module(memory) && !uses_host_figures_ && !is_partition_ &&
      !probe_->complete && !probe_->uses_system_pool) {
    memory.modules.insert(memory.modules.begin(), {{usage}, "VRAM"});
  }
  for (const Entry& part : partitions_) info.partitions.push_back(part->read_memory());
  return info;
}

void DeviceEntry::describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const {
  probe_->describe(query, processes, info);
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    partitions_[i]->describe(query, processes, info.partitions[i]);
  }
}

void DeviceEntry::examine(const Query& query, DeviceInfo& info) const {
  if (asks_for(query, Part::clocks)) whole_->read_clocks(info);
  if (!query.health) return;
  const bool logs = info.vendor == "nvidia" || info.vendor == "amd" || info.vendor == "intel";
  Reading<std::vector<DeviceEvent>> logged;
  if (logs && info.pci && environment_->kernel_log) {
    logged = environment_->kernel_log->events_of(*info.pci);
  }
  info.health.events = logged;
  whole_->read_health(query, info.health);
  if (logged) fill_gap(info.health.events, logged);
}

void DeviceEntry::fill_from_catalog(const Query& query, DeviceInfo& info) const {
  // Parsing YAML takes milliseconds, which a plain memory query need not pay.
  if (!query.details && info.name && info.memory.total_bytes) return;
  const catalog::Match found = *match_.get(query, [&] { return match(info); });
  if (is_partition_) {
    catalog::fill_names_from(found, info);
    return;
  }
  combine_modules(info.memory);
  catalog::fill_from(found, info);
  catalog::fill_peak(found, probe_->transfers_per_clock, info.memory);
  share_with_sole_module(info.memory);
  if (!info.name && info.pci_id) info.name = name_from_pci_ids(*info.pci_id);
}

void DeviceEntry::name_links(DeviceInfo& info) const {
  if (!info.links) return;
  std::vector<Link> links = *info.links;
  for (Link& link : links) {
    const auto id = environment_->id_by_pci.find(link.peer);
    if (id != environment_->id_by_pci.end()) link.peer = id->second;
  }
  info.links = {std::move(links), info.links.source()};
}

void DeviceEntry::finish(const Query& query, DeviceInfo& info, const Unknown* why_unread) const {
  if (why_unread != nullptr) explain_unread(query, *why_unread, info);
  if (!probe_->complete) fill_from_catalog(query, info);
  name_links(info);
  check_sensors(info);
  attribute_memory(info);
  if (!probe_->complete) mark_held_idle(info);
  if (query.health && !(probe_->complete && info.health.verdict)) {
    const bool is_replayed = probe_->complete && !info.simulated && info.vendor != "host";
    if (is_replayed && !is_down(info)) {
      explain_unread(query, unsupported("the snapshot was saved without it"), info);
    } else {
      judge(info, why_unread);
    }
  }
  explain_unread(query, unsupported(fmt::format("the {} back end does not tell it", info.backend)),
                 info);
  drop_unasked(query, info);
  Query for_parts = query;
  for_parts.clocks = for_parts.health = false;
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    fill_gap(info.partitions[i].name, info.name);
    partitions_[i]->finish(for_parts, info.partitions[i], why_unread);
  }
}

DeviceInfo DeviceEntry::read(const Query& query) const {
  DeviceInfo info = read_memory();
  describe(query, *new_process_table(query), info);
  examine(query, info);
  finish(query, info);
  log_sources(info);
  return info;
}

void DeviceEntry::load_catalog() const {
  if (!probe_->complete) static_cast<void>(match(identity_));
}

DeviceInfo DeviceEntry::unread() const {
  DeviceInfo info = identity_;
  for (const Entry& part : partitions_) info.partitions.push_back(part->unread());
  return info;
}

}  // namespace accelscope::detail
