#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/catalog.hpp"

// The numbers by which chips are filtered and sorted.
namespace accelscope::catalog {

using Fact = std::optional<std::uint64_t>;

[[nodiscard]] Fact derived_bandwidth(const ChipMemory& memory);

/// The published one, or else the derived.
[[nodiscard]] Fact bandwidth(const ChipMemory& memory);
[[nodiscard]] Fact arithmetic(const Chip& chip, std::string_view type);

/// Drops the chips that do not meet a condition such as "memory>=140GiB", or lack its figure.
/// These two throw `bad_input` listing the figures.
void keep_where(std::vector<const Chip*>& chips, std::string_view condition);

/// The most first, and those that lack the figure last.
void sort_by(std::vector<const Chip*>& chips, std::string_view figure);

}  // namespace accelscope::catalog
