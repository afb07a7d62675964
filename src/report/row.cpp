#include "report/row.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "trace/analysis/event_text.hpp"

namespace accelscope::report {
namespace {

constexpr std::size_t kCoarsestCells = 256;

// From the lowest bit: two flags, three bits of height, and the name plus one.
std::int64_t code_of(const Cell& cell, float full) {
  if (cell.busy <= 0) return cell.flags;
  const int height = static_cast<int>(std::min(7.0F, cell.busy / full * 8));
  return ((cell.name + 1) * 8 + height) * 4 + cell.flags;
}

std::vector<Cell> coarser(const std::vector<Cell>& cells) {
  std::vector<Cell> result((cells.size() + 3) / 4);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    result[i / 4].add(cells[i].name, cells[i].busy, cells[i].busy);
    result[i / 4].flags |= cells[i].flags;
  }
  return result;
}

}  // namespace

void add_items(Json& json, Row& row) {
  std::sort(row.items.begin(), row.items.end(), [](const Item& a, const Item& b) {
    return std::tie(a.start_ns, a.depth, a.end_ns) < std::tie(b.start_ns, b.depth, b.end_ns);
  });
  std::map<std::tuple<std::uint64_t, unsigned, unsigned>, std::size_t> numbers;
  const bool linked = std::any_of(row.items.begin(), row.items.end(), [](const Item& item) {
    return item.details != 0 || item.flow != 0;
  });
  std::vector<std::int64_t> items;
  std::vector<std::int64_t> links;
  Json& tracks = json["tracks"] = Json::array();
  Json& values = json["values"] = Json::object();
  std::int64_t previous = 0;
  std::int64_t previous_flow = 0;
  for (const Item& item : row.items) {
    const Track& track = item.track;
    const auto [known, is_new] =
        numbers.try_emplace({track.block, track.warp, track.lane}, numbers.size());
    if (is_new) tracks.push_back({track.block, track.warp, track.lane});
    items.insert(items.end(), {item.start_ns - std::exchange(previous, item.start_ns),
                               item.end_ns - item.start_ns, item.name,
                               item.depth * 8 + static_cast<int>(item.kind),
                               static_cast<std::int64_t>(known->second)});
    if (linked) {
      // As much of a flow as a JavaScript number holds.
      const auto flow = static_cast<std::int64_t>(item.flow & ((std::uint64_t{1} << 52) - 1));
      links.insert(links.end(), {item.details, flow - std::exchange(previous_flow, flow)});
    }
    if (!has_value(item.value_kind) || item.value_kind == EventKind::launch ||
        item.value_kind == EventKind::role) {
      continue;
    }
    values[std::to_string(&item - row.items.data())] =
        trace::value_text({.value = item.value, .kind = item.value_kind});
  }
  json["items"] = items;
  if (linked) json["links"] = links;
}

Json levels_json(const Row& row, float full) {
  Json levels = Json::array();
  for (std::vector<Cell> cells = row.cells;; cells = coarser(cells), full *= 4) {
    Json::array_t codes;
    codes.reserve(cells.size());
    for (const Cell& cell : cells) codes.emplace_back(code_of(cell, full));
    levels.push_back(std::move(codes));
    if (cells.size() <= kCoarsestCells) return levels;
  }
}

}  // namespace accelscope::report
