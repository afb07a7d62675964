#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/machine.hpp"
#include "backends/linux/tree.hpp"

namespace accelscope {

/// "0000:0a:00.0".
[[nodiscard]] std::string pci_address(std::uint64_t domain, std::uint64_t bus, std::uint64_t device,
                                      std::uint64_t function);

/// That form of an address, whose domain may be absent or longer, in any letter case.
[[nodiscard]] std::optional<std::string> parse_pci_address(std::string_view text);

/// "1002:74a1".
[[nodiscard]] std::string pci_id(std::uint64_t vendor, std::uint64_t device);

/// One PCI function, as sysfs tells of it. Any text but the folder and address may be empty.
struct BusDevice {
  std::string folder;
  std::string address;
  std::string id;
  std::string subsystem;
  std::string revision;
  std::string driver;
  std::uint64_t pci_class = 0;  ///< Base class and subclass, as 0x0302.
};

[[nodiscard]] BusDevice parse_uevent(std::string_view text);

/// The GPUs, NPUs and other accelerators, in PCI order.
[[nodiscard]] std::vector<BusDevice> scan_bus(const Tree& tree);

[[nodiscard]] Count read_numa_node(const Tree& tree, const std::string& address,
                                   const std::string& folder = {});

/// Fills temperature and power from the device's hwmon files.
void read_hwmon(const Tree& tree, const std::string& folder, DeviceInfo& info);

/// Fills the gaps in the PCIe link's state and error counts from the device's sysfs folder.
void read_pcie_health(const Tree& tree, const std::string& folder, Health& health);

/// The generation with this rate for each lane.
[[nodiscard]] Count pcie_generation(double gigatransfers_per_second);

/// The name for an id in the system's pci.ids.
[[nodiscard]] Text name_from_pci_ids(const std::string& id);

}  // namespace accelscope
