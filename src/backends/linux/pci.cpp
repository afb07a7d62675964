#include "backends/linux/pci.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/fields.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope {
namespace {

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  return parse_unsigned(text.starts_with("0x") ? text.substr(2) : text, 16);
}

std::string parse_id(std::string_view text) {
  const auto vendor = parse_hex(take_until(text, ':'));
  const auto device = parse_hex(text);
  return vendor && device ? pci_id(*vendor, *device) : "";
}

bool is_accelerator(const BusDevice& device) {
  // Makers of server consoles and virtual displays, which compute nothing.
  constexpr std::string_view kDisplayOnly =
      "1013 102b 1234 1414 15ad 19e5 1a03 1ae0 1af4 1b36 1d0f 80ee";
  const std::string vendor = device.id.substr(0, 4);
  switch (device.pci_class) {
    case 0x0302:  // 3D controller
    case 0x1200:  // Processing accelerator
      return true;
    case 0x0300:  // VGA
    case 0x0380:  // Other display
      return kDisplayOnly.find(vendor) == std::string_view::npos;
    case 0x0b40:  // Co-processor; Intel's are for cryptography.
      return vendor != "8086";
    case 0x1180:  // Signal processor, as AMD's NPUs call themselves.
      return vendor == "1022" && (device.driver.empty() || device.driver == "amdxdna");
    default:
      return false;
  }
}

// uevent holds it all in one read. The single files stand in where it is missing or damaged.
BusDevice read_device(const Tree& tree, const std::string& folder) {
  BusDevice device = parse_uevent(tree.text(folder + "/uevent").value_or(""));
  device.folder = folder;
  const auto file = [&](const char* name) { return tree.text(folder + name).value_or(""); };
  if (device.id.empty()) device.id = parse_id(file("/vendor") + ":" + file("/device"));
  if (device.pci_class == 0) device.pci_class = parse_hex(file("/class")).value_or(0) >> 8;
  if (device.address.empty()) {
    const std::string target = tree.link(folder);
    const std::string& path = target.empty() ? folder : target;
    device.address = parse_pci_address(path.substr(path.rfind('/') + 1)).value_or("");
  }
  return device;
}

}  // namespace

std::string pci_address(std::uint64_t domain, std::uint64_t bus, std::uint64_t device,
                        std::uint64_t function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

std::optional<std::string> parse_pci_address(std::string_view text) {
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (colons != 1 && colons != 2) return {};
  const auto domain = colons == 2 ? parse_unsigned(take_until(text, ':'), 16) : 0;
  const auto bus = parse_unsigned(take_until(text, ':'), 16);
  const auto device = parse_unsigned(take_until(text, '.'), 16);
  const auto function = parse_unsigned(text, 16);
  if (!domain || !bus || !device || !function) return {};
  return pci_address(*domain, *bus, *device, *function);
}

std::string pci_id(std::uint64_t vendor, std::uint64_t device) {
  return fmt::format("{:04x}:{:04x}", vendor, device);
}

BusDevice parse_uevent(std::string_view text) {
  return {.address = parse_pci_address(find_value(text, "PCI_SLOT_NAME")).value_or(""),
          .id = parse_id(find_value(text, "PCI_ID")),
          .subsystem = parse_id(find_value(text, "PCI_SUBSYS_ID")),
          .driver = std::string(find_value(text, "DRIVER")),
          .pci_class = parse_hex(find_value(text, "PCI_CLASS")).value_or(0) >> 8};
}

std::vector<BusDevice> scan_bus(const Tree& tree) {
  std::map<std::pair<std::size_t, std::string>, BusDevice> found;  // Longer domains sort last.
  const auto consider = [&](const std::string& folder, std::uint64_t class_by_place) {
    BusDevice device = read_device(tree, folder);
    if (device.pci_class == 0 || class_by_place == 0x1200) device.pci_class = class_by_place;
    if (device.id.empty() || !is_accelerator(device)) return;
    if (const auto revision = parse_hex(tree.text(folder + "/revision").value_or(""))) {
      device.revision = fmt::format("{:02x}", *revision);
    }
    const std::string key = device.address.empty() ? folder : device.address;
    found.emplace(std::pair(key.size(), key), std::move(device));
  };
  for (const std::uint64_t card : tree.numbered("sys/class/drm", "card")) {
    consider(fmt::format("sys/class/drm/card{}/device", card), 0x0300);
  }
  for (const std::uint64_t accel : tree.numbered("sys/class/accel", "accel")) {
    consider(fmt::format("sys/class/accel/accel{}/device", accel), 0x1200);
  }
  for (const std::string& name : tree.list("sys/bus/pci/devices")) {
    consider("sys/bus/pci/devices/" + name, 0);
  }
  std::vector<BusDevice> devices;
  devices.reserve(found.size());
  for (auto& [key, device] : found) devices.push_back(std::move(device));
  return devices;
}

Count read_numa_node(const Tree& tree, const std::string& address, const std::string& folder) {
  const std::string path =
      (folder.empty() ? "sys/bus/pci/devices/" + address : folder) + "/numa_node";
  if (tree.text(path).value_or("") == "-1") return unsupported("the firmware names no NUMA node");
  return tree.number(path);
}

void read_hwmon(const Tree& tree, const std::string& folder, DeviceInfo& info) {
  for (const std::uint64_t index : tree.numbered(folder + "/hwmon", "hwmon")) {
    const auto file = [&](const char* name) {
      return tree.number(fmt::format("{}/hwmon/hwmon{}/{}", folder, index, name));
    };
    for (const char* name : {"temp1_input", "temp2_input"}) {
      if (!info.temperature_celsius) fill_gap(info.temperature_celsius, scaled(file(name), 1e-3));
    }
    for (const char* name : {"power1_average", "power1_input"}) {
      if (!info.power_watts) fill_gap(info.power_watts, scaled(file(name), 1e-6));
    }
  }
}

Count pcie_generation(double gigatransfers_per_second) {
  constexpr double kRates[] = {2.5, 5, 8, 16, 32, 64};
  const double* found = std::find(std::begin(kRates), std::end(kRates), gigatransfers_per_second);
  if (found == std::end(kRates)) return unsupported("the link tells no known speed");
  return found - kRates + 1;
}

void read_pcie_health(const Tree& tree, const std::string& folder, Health& health) {
  const auto generation = [](const std::string& text) {  // "16.0 GT/s PCIe"
    return pcie_generation(parse_decimal(text.substr(0, text.find(' '))).value_or(0));
  };
  const auto width = [](const std::string& text) {
    const std::uint64_t lanes = parse_unsigned(text).value_or(0);
    return lanes >= 1 && lanes <= 32 ? Count(lanes) : unsupported("the link tells no width");
  };
  const auto fill = [&](Count& reading, const char* name, auto parse) {
    if (reading) return;
    const Text text = tree.text(folder + name);
    fill_gap(reading, text ? parse(*text) : Count(text.unknown()));
  };
  fill(health.pcie_generation, "/current_link_speed", generation);
  fill(health.pcie_max_generation, "/max_link_speed", generation);
  fill(health.pcie_width, "/current_link_width", width);
  fill(health.pcie_max_width, "/max_link_width", width);
  // Intel's cards show the link to a bridge of their own, which is always of the least kind.
  if (health.pcie_max_generation.value_or(0) == 1 && health.pcie_max_width.value_or(0) == 1) {
    health.pcie_generation = health.pcie_max_generation = health.pcie_width =
        health.pcie_max_width = unsupported("sysfs shows only a link inside the card");
  }
  fill(health.pcie_corrected_errors, "/aer_dev_correctable",
       [](const std::string& text) { return find_number(text, "TOTAL_ERR_COR"); });
  fill(health.pcie_fatal_errors, "/aer_dev_fatal",
       [](const std::string& text) { return find_number(text, "TOTAL_ERR_FATAL"); });
}

Text name_from_pci_ids(const std::string& id) {
  const std::string vendor_start = id.substr(0, id.find(':')) + "  ";
  const std::string device_start = "\t" + id.substr(id.find(':') + 1) + "  ";
  for (const char* path : {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"}) {
    std::ifstream file(path);
    std::string line;
    while (std::getline(file, line) && !line.starts_with(vendor_start)) {
    }
    if (!file) continue;
    log::debug("naming {} from {}", id, path);
    const std::string vendor = line.substr(vendor_start.size());
    while (std::getline(file, line) && (line.empty() || line[0] == '\t' || line[0] == '#')) {
      if (line.starts_with(device_start))
        return {line.substr(device_start.size()), Source::derived};
    }
    return {fmt::format("{} device {}", vendor, id), Source::derived};
  }
  return {"PCI device " + id, Source::derived};
}

}  // namespace accelscope
