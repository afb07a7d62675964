#include "report/row.hpp"

#include <fmt/format.h>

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

void append_number(std::string& json, std::int64_t number) {
  const fmt::format_int text(number);
  json.append(text.data(), text.size()) += ',';
}

void close_list(std::string& json, std::string_view ending) {
  if (json.back() == ',') json.pop_back();
  json += ending;
}

void append_items(std::string& json, Row& row) {
  std::sort(row.items.begin(), row.items.end(), [](const Item& a, const Item& b) {
    return std::tie(a.start_ns, a.depth, a.end_ns) < std::tie(b.start_ns, b.depth, b.end_ns);
  });
  std::map<std::tuple<std::uint64_t, unsigned, unsigned>, std::size_t> numbers;
  std::string tracks = R"("tracks":[)";
  std::string values = R"("values":{)";
  std::int64_t previous = 0;
  std::string links = R"("links":[)";
  std::int64_t previous_flow = 0;
  const bool linked = std::any_of(row.items.begin(), row.items.end(), [](const Item& item) {
    return item.details != 0 || item.flow != 0;
  });
  json += R"("items":[)";
  for (const Item& item : row.items) {
    const Track& track = item.track;
    const auto [known, is_new] =
        numbers.try_emplace({track.block, track.warp, track.lane}, numbers.size());
    if (is_new) tracks += fmt::format("[{},{},{}],", track.block, track.warp, track.lane);
    append_number(json, item.start_ns - std::exchange(previous, item.start_ns));
    append_number(json, item.end_ns - item.start_ns);
    append_number(json, item.name);
    append_number(json, item.depth * 8 + static_cast<int>(item.kind));
    append_number(json, known->second);
    if (linked) {
      // As much of a flow as a JavaScript number holds.
      const auto flow = static_cast<std::int64_t>(item.flow & ((std::uint64_t{1} << 52) - 1));
      append_number(links, item.details);
      append_number(links, flow - std::exchange(previous_flow, flow));
    }
    if (!has_value(item.value_kind) || item.value_kind == EventKind::launch) continue;
    values += fmt::format(R"("{}":"{}",)", &item - row.items.data(),
                          trace::value_text({.value = item.value, .kind = item.value_kind}));
  }
  close_list(json, "],");
  close_list(json += tracks, "],");
  if (linked) close_list(json += links, "],");
  close_list(json += values, "}");
}

void append_levels(std::string& json, const Row& row, float full) {
  json += R"("levels":[)";
  for (std::vector<Cell> cells = row.cells;; cells = coarser(cells), full *= 4) {
    json += '[';
    for (const Cell& cell : cells) append_number(json, code_of(cell, full));
    close_list(json, "],");
    if (cells.size() <= kCoarsestCells) break;
  }
  close_list(json, "]");
}

}  // namespace accelscope::report
