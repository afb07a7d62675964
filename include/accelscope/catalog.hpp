#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope {

struct ComputeMode {
  std::string name;  ///< "CPX".
  std::uint64_t partitions = 1;
};

struct MemoryMode {
  std::string name;  ///< "NPS4".
  std::uint64_t partitions = 1;
  std::vector<std::string> compute_modes;  ///< Those that it may be paired with.
};

struct MigProfile {
  std::string name;  ///< "1g.10gb".
  std::uint64_t instances = 1;
  std::uint64_t memory_bytes = 0;  ///< Nominal, as in the name.
};

struct ChipCache {
  std::string name;  ///< "l2". Sizes are for the whole chip, but "l1" is per compute unit.
  std::uint64_t bytes = 0;
};

/// The published peak for one data type, without sparsity, on matrix units where they take it.
struct ChipArithmetic {
  std::string type;  ///< "fp64", "bf16", "int8".
  std::uint64_t operations_per_second = 0;
};

struct ChipMemory {
  std::string type;
  bool unified = false;  ///< Shared with the host.
  std::optional<std::uint64_t> size_bytes;
  std::optional<std::uint64_t> stacks;
  std::optional<std::uint64_t> clock_mhz;  ///< As the vendor's driver reports it.
  std::optional<std::uint64_t> bus_width_bits;
  std::optional<std::uint64_t> transfers_per_clock;
  std::optional<std::uint64_t> published_bytes_per_second;
  /// What a real one's driver reported.
  std::optional<std::uint64_t> measured_total_bytes;
  std::optional<std::uint64_t> measured_reserved_bytes;
};

/// The facts about one model, as one PCI function. An empty or absent one is not confirmed.
struct Chip {
  std::string key;  ///< "mi300x".
  std::string vendor;
  std::string name;
  std::string series;
  std::string architecture;  ///< "CDNA3".
  std::string arch;          ///< The compiler's target: "gfx942", "sm_90".
  std::string note;
  std::vector<std::string> aliases;
  std::vector<std::string> physical_ids;  ///< "1002:74a1", or with "/revision" or "/subsystem".
  std::vector<std::string> virtual_ids;
  std::vector<std::string> shared_ids;  ///< Ids that other models use too.
  std::uint64_t dies = 1;
  std::optional<std::uint64_t> compute_units;
  std::vector<ChipCache> caches;
  ChipMemory memory;
  std::vector<ComputeMode> compute_modes;
  std::vector<MemoryMode> memory_modes;
  std::vector<MigProfile> mig_profiles;
  std::vector<std::string> sources;
  std::vector<ChipArithmetic> arithmetic;
  std::optional<std::uint64_t> power_watts;              ///< The board's rating.
  std::string host_link;                                 ///< "PCIe 5.0 x16".
  std::string fabric;                                    ///< What joins it to others: "NVLink 4".
  std::optional<std::uint64_t> fabric_bytes_per_second;  ///< All links, in one direction.
};

/// The built-in chips, and any that files add or override. Const calls are thread-safe.
/// Names match in any letter case. Pointers last while the catalog or a copy of it does.
class Catalog {
 public:
  /// The built-in chips plus the files in ACCELSCOPE_CATALOG, which colons separate.
  [[nodiscard]] static Catalog from_environment();

  /// These throw `bad_input` naming the file, line and key, and then change nothing.
  void add_file(const std::filesystem::path& path);
  void add_text(std::string_view yaml, std::string_view origin);

  /// Every chip, or one vendor's. Added chips come first.
  [[nodiscard]] std::vector<const Chip*> chips(std::string_view vendor = {}) const;

  /// By key, name or alias; null if there is none.
  [[nodiscard]] const Chip* find(std::string_view name) const;

  /// The chip of that name, or else every model of that architecture, series or vendor.
  /// Throws `bad_input` if there is none.
  [[nodiscard]] std::vector<const Chip*> select(std::string_view name) const;

  /// The dies (XCDs, tiles) in one partition of a chip or architecture; with no mode, in the whole
  /// chip. Throws `bad_input` for a mode that it lacks, or where an architecture's models disagree.
  [[nodiscard]] std::uint64_t total_dies(std::string_view chip,
                                         std::string_view partition = {}) const;

 private:
  std::vector<std::shared_ptr<const Chip>> added_;
};

/// `total_dies` in the catalog of `System::current()`. It queries no device.
[[nodiscard]] std::uint64_t total_dies(std::string_view chip, std::string_view partition = {});

}  // namespace accelscope
