#include "catalog/match.hpp"

#include <algorithm>

#include "catalog/chip_file.hpp"
#include "core/fail.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope::catalog {
namespace {

bool contains(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

const Chip* find_owner(const std::vector<const Chip*>& chips, const std::string& id) {
  for (const Chip* chip : chips) {
    if (contains(chip->physical_ids, id) || contains(chip->virtual_ids, id)) return chip;
  }
  return nullptr;
}

bool may_be(const Chip& chip, const Clues& clues) {
  const auto needs_revision = [&](const std::string& id) {
    return clues.revision.empty() && id.starts_with(clues.pci_id + "/");
  };
  return contains(chip.shared_ids, clues.pci_id) ||
         std::any_of(chip.physical_ids.begin(), chip.physical_ids.end(), needs_revision);
}

// Drivers keep part of the memory, so sizes only need to be near.
bool fits(const Chip& chip, const Clues& clues) {
  const std::uint64_t size = chip.memory.size_bytes.value_or(0);
  return (clues.compute_units == 0 || chip.compute_units == clues.compute_units) &&
         (clues.memory_bytes == 0 ||
          (clues.memory_bytes > size - size / 8 && clues.memory_bytes < size + size / 8));
}

}  // namespace

Match match(const Catalog& catalog, const Clues& clues) {
  const std::vector<const Chip*> chips = catalog.chips(clues.vendor);
  const std::string& id = clues.pci_id;
  for (const std::string& exact : {id + "/" + clues.revision, id + "/" + clues.subsystem, id}) {
    if (const Chip* chip = find_owner(chips, exact)) return {chip};
  }
  Match result;
  std::vector<const Chip*> fitting;
  for (const Chip* chip : chips) {
    if (!may_be(*chip, clues)) continue;
    result.candidates.push_back(chip);
    if (fits(*chip, clues)) fitting.push_back(chip);
  }
  const bool measured = clues.compute_units != 0 || clues.memory_bytes != 0;
  result.chip = measured && fitting.size() == 1 ? fitting[0] : find_named(chips, clues.name);
  return result;
}

std::vector<std::string> keys_of(const std::vector<const Chip*>& chips) {
  std::vector<std::string> keys;
  keys.reserve(chips.size());
  for (const Chip* chip : chips) keys.push_back(chip->key);
  return keys;
}

const Chip* find_named(const std::vector<const Chip*>& chips, std::string_view name) {
  const std::string folded = fold_name(name);
  if (folded.empty()) return nullptr;
  const auto is_it = [&](const std::string& other) { return fold_name(other) == folded; };
  for (const Chip* chip : chips) {
    if (is_it(chip->key)) return chip;
  }
  for (const Chip* chip : chips) {
    if (is_it(chip->name) || std::any_of(chip->aliases.begin(), chip->aliases.end(), is_it)) {
      return chip;
    }
  }
  return nullptr;
}

bool any_chip_has(const Catalog& catalog, std::string_view compute_mode) {
  const std::vector<const Chip*> chips = catalog.chips();
  return std::any_of(chips.begin(), chips.end(), [&](const Chip* chip) {
    return find_mode(chip->compute_modes, compute_mode) != nullptr;
  });
}

std::optional<Layout> find_layout(const Chip& chip, std::string_view mode, bool others_have_it) {
  Layout layout{"", 1, chip.dies, chip.compute_units, chip.memory.size_bytes};
  if (trim(mode).empty()) return layout;
  if (const ComputeMode* found = find_mode(chip.compute_modes, mode)) {
    layout.mode = found->name;
    layout.partitions = found->partitions;
    layout.dies = std::max<std::uint64_t>(1, chip.dies / found->partitions);
    if (layout.compute_units) *layout.compute_units /= found->partitions;
    if (layout.memory_bytes) *layout.memory_bytes /= found->partitions;
    return layout;
  }
  if (const MigProfile* found = find_mode(chip.mig_profiles, mode)) {
    // A profile's name rounds its size up.
    const std::uint64_t share = chip.memory.size_bytes.value_or(UINT64_MAX) / found->instances;
    return Layout{found->name, found->instances, 1, {}, std::min(found->memory_bytes, share)};
  }
  if (others_have_it && chip.dies == 1 && chip.compute_modes.empty()) return layout;
  return {};
}

void refuse_mode(std::string_view name, const std::vector<const Chip*>& models,
                 std::string_view mode) {
  std::vector<std::string> legal;
  for (const Chip* model : models) {
    for (const auto& names : {names_of(model->compute_modes), names_of(model->mig_profiles)}) {
      for (const std::string& one : names) {
        if (!contains(legal, one)) legal.push_back(one);
      }
    }
  }
  fail(ErrorCode::bad_input, "{} has no partition mode \"{}\"; {}", name, mode,
       legal.empty() ? "it cannot be partitioned" : "its modes are " + join(legal));
}

}  // namespace accelscope::catalog
