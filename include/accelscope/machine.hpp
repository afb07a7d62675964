#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "accelscope/catalog.hpp"
#include "accelscope/health.hpp"
#include "accelscope/reading.hpp"

// Plain values that describe a machine at one moment. Snapshots store them and views draw them.
namespace accelscope {

/// total = reserved + used + free. An unknown reserve is part of `used`.
struct MemoryUsage {
  Count total_bytes;
  Count free_bytes;
  Count used_bytes;
  Count reserved_bytes;
};

struct MemoryFigures : MemoryUsage {
  Text type;
  Count max_clock_mhz;
  Count bus_width_bits;
  Count peak_bytes_per_second;
};

struct MemoryModule : MemoryFigures {
  std::string name;
  bool on_device = true;  ///< If not, it is a pool of system memory and adds to no total.
};

struct Memory : MemoryFigures {
  bool unified = false;      ///< The device shares the host's memory.
  Count unattributed_bytes;  ///< Used, but by no listed process.
  std::vector<MemoryModule> modules;
  /// Where partitions show the same bytes, as the compute instances of one MIG GPU instance do:
  /// the id of the first of them. Else empty.
  std::string shared_pool;
};

struct Process {
  std::uint64_t pid = 0;  ///< In a container, it may be the host's.
  Text name;
  Count memory_bytes;
  Text user;
  Text command;
  Text job;        ///< Slurm's.
  Text container;  ///< Its id, or an LXC container's name.
  Text pod_uid;
  Text pod;
  Text pod_namespace;
  Reading<double> utilization_percent;
};

struct Link {
  std::string peer;  ///< A device id.
  std::string type;  ///< "nvlink", "xgmi".
  Count bytes_per_second;
};

/// A device, or a partition of one.
struct DeviceInfo {
  std::string id;       ///< "nvidia:0", "amd:1.3", "host", "sim:mi300x".
  std::string vendor;   ///< "nvidia", "amd", "intel", "ascend", "xdna", "host", ...
  std::string backend;  ///< What reads it; "pci" when only the bus knows of it.
  bool simulated = false;
  Text name;
  Text pci;     ///< The address, "0000:0a:00.0".
  Text pci_id;  ///< "1002:74a1".
  Text uuid;
  Count runtime_index;  ///< The number that stands for it in the vendor's visibility variable.
  Text chip;            ///< Its key in the catalog.
  Text arch;
  Count compute_units;
  Count dies;
  Text compute_partition;
  Text memory_partition;
  Count numa_node;
  Memory memory;
  Reading<double> utilization_percent;
  Reading<double> temperature_celsius;
  Reading<double> power_watts;
  Reading<std::vector<Process>> processes;
  Reading<std::vector<Link>> links;
  std::vector<DeviceInfo> partitions;
  Text driver_version;
  Text compute_mode;        ///< "shared", "exclusive" (one process at a time) or "prohibited".
  Reading<bool> held_idle;  ///< Processes hold it, and it does no work.
  Count clock_mhz;          ///< The compute units' clock now.
  Count max_clock_mhz;
  Count memory_clock_mhz;
  Words throttle_reasons;  ///< What holds the clock down now: "power cap", "thermal", ...
  Health health;
};

struct NumaNode {
  std::uint64_t index = 0;
  Text cpus;  ///< "0-15,32-47".
  Count total_bytes;
};

enum class BackendState { ok = 0, absent = 1, failed = 2, timed_out = 3 };
[[nodiscard]] const char* to_string(BackendState state) noexcept;

struct BackendStatus {
  std::string name;
  BackendState state = BackendState::absent;
  std::string detail;
  std::string advice;  ///< What to do about it, if anything.
};

struct Machine {
  std::uint64_t unix_time_ms = 0;
  DeviceInfo host;  ///< Its `name` is the host name.
  std::vector<NumaNode> numa_nodes;
  std::vector<DeviceInfo> devices;
  std::vector<BackendStatus> backends;
  std::vector<Chip> chips;  ///< The catalog entries that `devices` name.
};

/// What to read beyond identity and memory use. The rest is left as `Reason::not_read`.
struct Query {
  bool details = true;  ///< Chip, modes, clock, bus width, bandwidth, NUMA node and links.
  bool sensors = true;  ///< Utilisation, temperature and power.
  bool processes = true;
  bool process_owners = false;  ///< Users, command lines, jobs, containers and pods.
  bool clocks = false;          ///< The clocks now, and why they are held down.
  bool health = false;          ///< `DeviceInfo::health`. It reads the clocks too.
  bool process_utilization = false;
  /// For a monitor: the time between its reads. Readings that are costly are then taken only at
  /// every few reads, and repeated in between. With 0, all are fresh.
  std::uint32_t interval_ms = 0;

  [[nodiscard]] static constexpr Query memory_only() { return {false, false, false, false}; }
};

}  // namespace accelscope
