#include "system/state.hpp"

#include <algorithm>
#include <set>

#include "backends/fixed_probe.hpp"
#include "backends/host/host.hpp"
#include "core/deadline.hpp"
#include "core/health.hpp"
#include "system/read_devices.hpp"

namespace accelscope {

using detail::Entry;
using detail::Inventory;

System::State::State(SystemOptions given, std::optional<Machine> machine)
    : options(std::move(given)),
      recording(std::move(machine)),
      environment_(new detail::Environment{Tree(options.root), options.catalog}) {}

System::State::Held System::State::current() const {
  const auto lock = lock_process_state();
  return generation_;
}

void System::State::refresh(Inventory earlier) {
  auto next = std::make_shared<Generation>();
  next->earlier = std::move(earlier);
  Held other = std::move(next);
  const auto lock = lock_process_state();
  generation_.swap(other);
}

const Entry& System::State::host(const Held& held) const {
  return held->host.get([&] {
    return make_entry(recording ? std::make_shared<FixedProbe>(recording->host)
                                : host::open(environment_->tree));
  });
}

const Inventory& System::State::native(const Held& held) const {
  return held->native.get([&] {
    return recording ? detail::replay(*recording, options.catalog)
                     : detail::discover(options, held->earlier);
  });
}

Entry System::State::make_entry(std::shared_ptr<const Probe> probe) const {
  return std::make_shared<detail::DeviceEntry>(environment_, std::move(probe), "host");
}

Machine System::State::read(const Query& query, const std::vector<std::string>& selectors,
                            bool may_retry) {
  const Held held = current();
  const bool found_earlier = held->native.peek() != nullptr;
  std::vector<Entry> chosen =
      selectors.empty() ? native(held).devices : select_all(held, selectors);
  detail::DeviceReadings readings =
      detail::read_devices(chosen, query, options.deadline, found_earlier);
  const auto discover_again = [&] {
    const Inventory* found = held->native.peek();
    refresh(found != nullptr ? *found : held->earlier);
  };
  if (readings.outdated && may_retry) {
    discover_again();
    return read(query, selectors, false);
  }
  Machine machine = describe_host(held, query);
  machine.devices = std::move(readings.devices);
  add_chips(machine);
  for (const Inventory* part : {held->native.peek(), held->opencl.peek()}) {
    if (part == nullptr) continue;
    machine.backends.insert(machine.backends.end(), part->backends.begin(), part->backends.end());
  }
  const auto down = [](const BackendStatus& status) { return is_down(status); };
  if (readings.needs_discovery ||
      std::any_of(machine.backends.begin(), machine.backends.end(), down)) {
    discover_again();
  }
  return machine;
}

Machine System::State::describe_host(const Held& held, const Query& query) const {
  Machine machine{.host = host(held)->read(Query::memory_only())};
  if (recording) {
    machine.unix_time_ms = recording->unix_time_ms;
    if (query.details) machine.numa_nodes = recording->numa_nodes;
    return machine;
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  machine.unix_time_ms = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  if (query.details) {
    machine.numa_nodes =
        *held->numa_nodes.get(query, [&] { return host::numa_nodes(environment_->tree); });
  }
  return machine;
}

// A snapshot's own entries come first: the catalog that made it may have known more.
void System::State::add_chips(Machine& machine) const {
  std::set<std::string> wanted;
  std::set<std::string> vendors;
  for (const DeviceInfo& device : machine.devices) {
    if (!device.chip) continue;
    wanted.insert(*device.chip);
    vendors.insert(device.vendor);
  }
  const auto offer = [&](const Chip& chip) {
    if (wanted.erase(chip.key) != 0) machine.chips.push_back(chip);
  };
  if (recording) std::for_each(recording->chips.begin(), recording->chips.end(), offer);
  const auto search = [&](const std::string& vendor) {
    if (wanted.empty()) return;
    for (const Chip* chip : options.catalog.chips(vendor)) offer(*chip);
  };
  std::for_each(vendors.begin(), vendors.end(), search);
  search("");
}

}  // namespace accelscope
