#include <string>

#include "accelscope/system.hpp"
#include "backends/amd/gpu_metrics.hpp"
#include "backends/amd/kfd.hpp"
#include "backends/linux/kernel_log.hpp"
#include "backends/linux/pci.hpp"
#include "backends/linux/processes.hpp"
#include "catalog/figures.hpp"
#include "system/machine_json.hpp"
#include "system/snapshot.hpp"
#include "targets.hpp"
#include "views/machine_text.hpp"
#include "worker/message.hpp"

namespace accelscope::fuzz {
namespace {

void expect_address(const std::string& address) {
  expect(parse_pci_address(address) == address, "a PCI address is in its one form");
}

// Two cards of two partitions each, whose UUIDs start alike. Replaying it loads no driver.
Machine made_up_machine() {
  Machine machine;
  machine.host.id = "host";
  for (const std::string card : {"0", "1"}) {
    DeviceInfo device;
    device.id = "nvidia:" + card;
    device.vendor = "nvidia";
    device.pci = "0000:e" + card + ":00.0";
    device.uuid = "GPU-abcd000" + card + "-0000-0000-0000-000000000000";
    const DeviceInfo whole = device;
    for (const std::string index : {"0", "1"}) {
      DeviceInfo& partition = device.partitions.emplace_back(whole);
      partition.id += "." + index;
      partition.uuid = std::string("MIG-ef").append(card).append(index);
    }
    machine.devices.push_back(device);
  }
  return machine;
}

}  // namespace

void snapshot_file(std::string_view input) {
  const Machine machine = parse_snapshot(input, "input");
  expect(!views::info_text(machine, false).empty(), "a machine has text");
  (void)views::memory_text(machine, {.modules = true, .processes = true});
  const std::string saved = machine_json(machine);
  try {
    (void)parse_snapshot(saved, "saved");
  } catch (const Error& error) {
    expect(false, error.what());
  }
  // A snapshot brings chips of its own, which no catalog has checked.
  const System system(machine, Catalog());
  const Machine judged = system.read({.process_owners = true, .health = true});
  (void)views::health_text(judged, {}, false);
  for (const Chip& chip : machine.chips) (void)system.device("sim:" + chip.key);
}

void catalog_file(std::string_view input) {
  Catalog catalog;
  catalog.add_text(input, "input");
  // Added chips come first, and simulating one does the arithmetic on its figures.
  const std::string key = catalog.chips().front()->key;
  expect(catalog.find(key) != nullptr, "a listed chip is found by its key");
  (void)System(Machine{}, catalog).read({}, {"sim:" + key});
}

void sysfs_file(std::string_view input) {
  if (const auto node = amd::parse_kfd_node(input)) expect_address(node->address(false));
  if (const BusDevice device = parse_uevent(input); !device.address.empty()) {
    expect_address(device.address);
  }
  expect(amd::parse_max_clock(input).value_or(1) != 0, "an unknown clock is not zero");
  (void)find_number(input, "MemTotal");
  Health health;
  amd::read_metrics_health(input, health);
  expect(health.pcie_width.value_or(1) != 0, "an unknown width is not zero");
  (void)amd::read_metrics_throttling(input.substr(0, input.size() / 2), input);
}

void fdinfo_file(std::string_view input) {
  if (const auto client = parse_fdinfo(input)) expect_address(client->pci);
  const auto engines = [](std::string_view text, std::uint64_t now) {
    return parse_fdinfo(text, now).value_or(DrmClient()).engines;
  };
  const double busy =
      busy_percent(engines(input.substr(0, input.size() / 2), 1), engines(input, 2)).value_or(0);
  expect(busy >= 0 && busy <= 100, "utilisation is a percentage");
}

void cgroup_file(std::string_view input) {
  const Membership member = parse_cgroups(input);
  expect(input.find(member.job) != input.npos && input.find(member.container) != input.npos,
         "an owner comes from the file");
}

void kernel_record(std::string_view input) {
  if (const auto logged = parse_kernel_record(input, 0)) expect_address(logged->pci);
}

void chip_condition(std::string_view input) {
  std::vector<const Chip*> kept = Catalog().chips();
  catalog::keep_where(kept, input);
  const std::size_t count = kept.size();
  catalog::keep_where(kept, input);
  expect(kept.size() == count, "a chip that met a condition still does");
}

void selector(std::string_view input) {
  static const System system(made_up_machine(), Catalog());
  expect(!system.device(input).id().empty(), "a selected device has an id");
}

void worker_messages(std::string_view input) {
  std::string_view rest = input;
  std::string encoded;
  while (const auto message = worker::decode(rest)) encoded += worker::encode(*message);
  expect(encoded.append(rest) == input, "encoding undoes decoding");
}

}  // namespace accelscope::fuzz
