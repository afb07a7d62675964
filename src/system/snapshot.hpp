#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "accelscope/machine.hpp"

namespace accelscope {

inline constexpr std::size_t kMaxSnapshotBytes = 16 << 20;

/// Reads what `machine_json` wrote, in any saved form. Throws `bad_input` naming the place.
[[nodiscard]] Machine parse_snapshot(std::string_view bytes, std::string_view origin);

[[nodiscard]] Machine load_snapshot(const std::filesystem::path& path);

}  // namespace accelscope
