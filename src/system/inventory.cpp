#include "system/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backends/fixed_probe.hpp"
#include "backends/open_each.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/pci/bus_probe.hpp"
#include "core/deadline.hpp"
#include "core/fields.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "system/lookup.hpp"

namespace accelscope::detail {
namespace {

constexpr Backend kOpenCl{"opencl", "", nullptr, "libOpenCL.so.1", opencl::discover};

using Probes = std::vector<std::shared_ptr<Probe>>;

std::shared_ptr<const Surroundings> surroundings_of(const SystemOptions& options) {
  return std::make_shared<Surroundings>(Tree(options.root), options.catalog, options.deadline);
}

Pending<Discovery> start(const Backend& backend,
                         const std::shared_ptr<const Surroundings>& around) {
  return {fmt::format("discover {} {}", backend.name, around->tree.prefix()), [&backend, around] {
            if (backend.library != nullptr && !around->tree.live()) {
              return Discovery::absent(
                  fmt::format("the library {} is not loaded under --root", backend.library));
            }
            try {
              return backend.discover(*around);
            } catch (const std::exception& error) {
              return Discovery::failed({Reason::invalid, error.what()}, "Please report this.");
            }
          }};
}

Discovery collect(const Backend& backend, Pending<Discovery>& pending, Deadline end,
                  std::chrono::milliseconds allowed) {
  Discovery* answer = pending.wait(end);
  Discovery found = answer != nullptr
                        ? std::move(*answer)
                        : Discovery::failed(no_answer(allowed),
                                            "The driver hangs; see the kernel log. If it is only "
                                            "slow, allow more with --timeout.");
  if (answer == nullptr) found.status.state = BackendState::timed_out;
  found.status.name = backend.name;
  for (const auto& probe : found.probes) {
    probe->identity.vendor = probe->identity.backend = backend.name;
  }
  log::debug("{} back end: {}: {}", backend.name, to_string(found.status.state),
             found.status.detail);
  return found;
}

bool is_bound_elsewhere(const Backend& backend, const BusDevice& device) {
  if (device.driver.empty()) return false;
  if (backend.kernel_drivers == nullptr) return device.driver == "vfio-pci";
  const auto usable = split(backend.kernel_drivers, ' ');
  return std::count(usable.begin(), usable.end(), device.driver) == 0;
}

Unknown why_unread(const Discovery& owner, const BusDevice& device) {
  if (owner.status.name == "pci") return unsupported("no back end reads this kind of device");
  if (device.driver.empty()) return unsupported("no kernel driver is bound to it");
  if (owner.status.state == BackendState::ok) {
    return unsupported(fmt::format("the {} back end does not list it", owner.status.name));
  }
  return {owner.reason, owner.status.detail};
}

// Lists what the back ends left on the bus. `found` ends with a place for other vendors' devices.
void add_bus_devices(const Tree& tree, const std::vector<BusDevice>& bus,
                     std::vector<Discovery>& found) {
  std::set<std::string> claimed;
  std::set<std::string> working_drivers;
  for (const Discovery& one : found) {
    for (const auto& probe : one.probes) claimed.insert(probe->identity.pci.value_or(""));
    if (!one.probes.empty()) working_drivers.insert(one.status.name);
  }
  for (const BusDevice& device : bus) {
    // A container's sysfs also shows the GPUs that were not passed in.
    if (claimed.contains(device.address) || working_drivers.contains(device.driver)) continue;
    std::size_t owner = 0;
    while (owner < backends().size() && !device.id.starts_with(backends()[owner].pci_vendor))
      ++owner;
    Unknown why = why_unread(found[owner], device);
    if (owner < backends().size() && is_bound_elsewhere(backends()[owner], device)) {
      why = unsupported("it is bound to " + device.driver);
      BackendStatus& status = found[owner].status;
      if (status.state == BackendState::absent) {
        status.advice = fmt::format("{} is bound to {}, which accelscope cannot read through.",
                                    device.address, device.driver);
      }
    }
    auto probe = std::make_shared<BusProbe>(tree, device, why);
    probe->identity.vendor = found[owner].status.name;
    probe->identity.backend = "pci";
    found[owner].probes.push_back(std::move(probe));
  }
}

// Gives what was known of each device to the probe that has its address, or else to one that cannot
// tell its own. A device that is left over is lost.
void recall(const Inventory& earlier, Discovery& found) {
  Probes& probes = found.probes;
  const auto at = [&](const std::string& address) {
    return std::find_if(probes.begin(), probes.end(), [&](const auto& probe) {
      return probe->identity.pci.value_or("") == address;
    });
  };
  for (const Entry& entry : earlier.devices) {
    const DeviceInfo& known = entry->identity();
    if (known.vendor != found.status.name || !known.pci) continue;
    auto place = at(*known.pci);
    // What only the bus showed may be a device that a container was never given.
    if (place == probes.end() && known.backend == "pci" && !known.uuid) continue;
    if (place == probes.end()) place = at("");
    if (place == probes.end()) {
      place = probes.insert(
          place, unreachable_device({Reason::device_lost, "the driver no longer lists it"}));
      (*place)->identity.vendor = known.vendor;
      (*place)->identity.backend = known.backend;
    }
    DeviceInfo& identity = (*place)->identity;
    for (const auto fact :
         {&DeviceInfo::pci, &DeviceInfo::pci_id, &DeviceInfo::uuid, &DeviceInfo::name}) {
      if (known.*fact) fill_gap(identity.*fact, known.*fact);
    }
  }
}

// A device that cannot tell its address keeps the driver's order, and so does its id.
void sort_by_address(Probes& probes) {
  const auto placed = [](const auto& probe) { return bool(probe->identity.pci); };
  if (!std::all_of(probes.begin(), probes.end(), placed)) return;
  std::stable_sort(probes.begin(), probes.end(), [](const auto& left, const auto& right) {
    const std::string &a = *left->identity.pci, &b = *right->identity.pci;
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
}

// CUDA's indices, where it uses PCI order, count only the GPUs that its driver has.
void index_cuda_devices(const Probes& probes) {
  std::uint64_t index = 0;
  for (const auto& probe : probes) {
    if (probe->identity.backend != "nvidia") continue;
    probe->identity.runtime_index = {index++, Source::derived};
  }
}

}  // namespace

Inventory discover(const SystemOptions& options, const Inventory& earlier) {
  const auto around = surroundings_of(options);
  for (const Backend& backend : backends()) {
    if (backend.prepare != nullptr && around->tree.live()) backend.prepare();
  }
  std::vector<Pending<Discovery>> pending;
  pending.reserve(backends().size());
  for (const Backend& backend : backends()) pending.push_back(start(backend, around));
  Pending<std::vector<BusDevice>> bus("scan " + around->tree.prefix(),
                                      [around] { return around->bus(); });

  const auto allowed = start_time(options);
  const Deadline end = deadline_in(allowed);
  std::vector<Discovery> found;
  found.reserve(pending.size() + 1);
  for (std::size_t i = 0; i < pending.size(); ++i) {
    found.push_back(collect(backends()[i], pending[i], end, allowed));
  }
  found.push_back({{"pci"}});
  if (const auto* devices = bus.wait(end)) add_bus_devices(around->tree, *devices, found);

  auto environment = std::make_shared<Environment>(Environment{around->tree, options.catalog});
  if (earlier.environment) {
    environment->kernel_log = earlier.environment->kernel_log;
    environment->process_history = earlier.environment->process_history;
  } else {
    environment->kernel_log = std::make_shared<KernelLog>(around->tree);
  }
  Inventory inventory{environment};
  for (Discovery& one : found) {
    recall(earlier, one);
    sort_by_address(one.probes);
    index_cuda_devices(one.probes);
    for (std::size_t i = 0; i < one.probes.size(); ++i) {
      const std::string id = fmt::format("{}:{}", one.status.name, i);
      if (const Text& pci = one.probes[i]->identity.pci) environment->id_by_pci[*pci] = id;
      inventory.devices.push_back(std::make_shared<DeviceEntry>(environment, one.probes[i], id));
    }
    if (&one != &found.back()) inventory.backends.push_back(one.status);
  }
  return inventory;
}

Inventory discover_opencl(const SystemOptions& options, const Inventory& native) {
  const auto allowed = start_time(options);
  Pending<Discovery> pending = start(kOpenCl, surroundings_of(options));
  const Discovery found = collect(kOpenCl, pending, deadline_in(allowed), allowed);
  Inventory inventory{native.environment, {}, {found.status}};
  for (const auto& probe : found.probes) {
    Entry entry = find_uuid(native.devices, probe->identity.uuid.value_or(""));
    if (!entry) entry = find_address(native.devices, probe->identity.pci.value_or(""));
    // OpenCL knows more than the bus alone does.
    if (!entry || entry->identity().backend == "pci") {
      if (entry) probe->identity.pci_id = entry->identity().pci_id;
      const std::string id =
          entry ? entry->identity().id : fmt::format("opencl:{}", inventory.devices.size());
      if (entry) probe->identity.vendor = entry->identity().vendor;
      entry = std::make_shared<DeviceEntry>(native.environment, probe, id);
    }
    inventory.devices.push_back(std::move(entry));
  }
  return inventory;
}

Inventory replay(const Machine& machine, const Catalog& catalog) {
  Inventory inventory{
      std::make_shared<Environment>(Environment{Tree(), catalog}), {}, machine.backends};
  std::map<std::string, std::size_t> counts;
  for (const DeviceInfo& device : machine.devices) {
    inventory.devices.push_back(std::make_shared<DeviceEntry>(
        inventory.environment, std::make_shared<FixedProbe>(device),
        fmt::format("{}:{}", device.vendor, counts[device.vendor]++)));
  }
  return inventory;
}

}  // namespace accelscope::detail
