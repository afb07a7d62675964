#pragma once

#include <string>
#include <vector>

#include "catalog/match.hpp"

namespace accelscope::views {

/// A chip as one partition mode cuts it.
struct ChipRow {
  const Chip* chip;
  catalog::Layout layout;
};

/// A table of several chips, or every fact of one.
[[nodiscard]] std::string chips_text(const std::vector<ChipRow>& rows, bool color);

/// A table, with a column for `figure` if it has none already.
[[nodiscard]] std::string chips_table(const std::vector<ChipRow>& rows, const std::string& figure,
                                      bool color);
[[nodiscard]] std::string chips_side_by_side(const std::vector<ChipRow>& rows, bool color);
[[nodiscard]] std::string chips_json(const std::vector<ChipRow>& rows);
[[nodiscard]] std::string chips_csv(const std::vector<ChipRow>& rows);

}  // namespace accelscope::views
