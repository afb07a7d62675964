#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "accelscope/events.hpp"
#include "report/json.hpp"

namespace accelscope::report {

/// One stretch of time in a row's summary.
struct Cell {
  static constexpr std::uint16_t kStall = 1;
  static constexpr std::uint16_t kDrop = 2;

  float busy = 0;
  float lead = 0;
  std::uint16_t name = 0;
  std::uint16_t flags = 0;

  /// A weighted majority vote: a name that has over half of the time is sure to win.
  void add(std::uint16_t candidate, float weight, float votes) {
    busy += weight;
    lead += candidate == name ? votes : -votes;
    if (lead < 0) {
      name = candidate;
      lead = -lead;
    }
  }
};

enum class ItemKind : std::uint8_t { scope, unfinished, async, stall, drop, mark };

struct Item {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::uint32_t name = 0;
  std::uint32_t depth = 0;
  ItemKind kind = ItemKind::scope;
  EventKind value_kind = EventKind::instant;
  std::uint64_t value = 0;
  Track track;
  std::uint32_t details = 0;  ///< In the page's list, or 0.
  std::uint64_t flow = 0;
};

/// An SM, a host thread or an imported track.
struct Row {
  std::uint32_t source = 0;
  std::uint64_t number = 0;
  bool is_sm = false;
  bool exact = true;  ///< `items` holds all its events.
  std::size_t cost = 0;
  std::vector<Item> items;
  std::vector<Cell> cells;
};

/// Adds the members "items", "tracks", "values" and, if any item has details or a flow, "links".
/// It sorts the items.
void add_items(Json& json, Row& row);

/// The cells, then four to one, and so on. `full` is the busiest cell's time.
[[nodiscard]] Json levels_json(const Row& row, float full);

}  // namespace accelscope::report
