#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/catalog.hpp"

namespace accelscope::catalog {

/// What a driver told of a device. Any of it may be empty or 0.
struct Clues {
  std::string vendor;
  std::string pci_id;
  std::string revision;
  std::string subsystem;
  std::string name;
  std::uint64_t compute_units = 0;
  std::uint64_t memory_bytes = 0;
};

struct Match {
  const Chip* chip = nullptr;
  std::vector<const Chip*> candidates;  ///< With no chip, the models that share the PCI id.
};

[[nodiscard]] Match match(const Catalog& catalog, const Clues& clues);

[[nodiscard]] std::vector<std::string> keys_of(const std::vector<const Chip*>& chips);
[[nodiscard]] const Chip* find_named(const std::vector<const Chip*>& chips, std::string_view name);

/// How a compute mode or MIG profile cuts a chip.
struct Layout {
  std::string mode;
  std::uint64_t partitions = 1;
  std::uint64_t dies = 1;  ///< In one partition.
  std::optional<std::uint64_t> compute_units;
  std::optional<std::uint64_t> memory_bytes;
};

[[nodiscard]] bool any_chip_has(const Catalog& catalog, std::string_view compute_mode);

/// Nothing if the chip lacks the mode. If `others_have_it`, a chip of one die is whole in it.
[[nodiscard]] std::optional<Layout> find_layout(const Chip& chip, std::string_view mode,
                                                bool others_have_it);

/// Throws `bad_input` listing the legal modes of the models that `name` stands for.
[[noreturn]] void refuse_mode(std::string_view name, const std::vector<const Chip*>& models,
                              std::string_view mode);

}  // namespace accelscope::catalog
