#include "report/ledgers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/details.hpp"
#include "trace/analysis/books.hpp"
#include "trace/analysis/memory.hpp"

namespace accelscope::report {
namespace {

using namespace trace;

constexpr std::int64_t kMoments = 600;
constexpr std::size_t kMostLedgers = 16;
// At each moment, smaller stacks count only under their owner.
constexpr std::size_t kStacksInAMoment = 150;

struct Drawing {
  Landmarks marks;
  Json moments = Json::array();
  std::vector<bool> used_rows;
};

// [time, [each owner's bytes], [row, bytes, row, bytes, ...]]
void append_moment(Drawing& drawing, const Book& book, std::int64_t time_ns) {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> pairs;
  const std::vector<Book::Owner> owners = book.owners();
  sizes.reserve(owners.size());
  for (const Book::Owner& owner : owners) sizes.push_back(owner.apart ? 0 : owner.bytes);
  const std::vector<Book::Row> rows = book.rows();
  std::vector<std::pair<std::int64_t, std::size_t>> largest;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].bytes > 0 && !owners[rows[row].owner].apart)
      largest.emplace_back(-rows[row].bytes, row);
  }
  std::sort(largest.begin(), largest.end());
  largest.resize(std::min(largest.size(), kStacksInAMoment));
  drawing.used_rows.resize(rows.size());
  for (const auto& [less, row] : largest) {
    pairs.insert(pairs.end(), {static_cast<std::int64_t>(row), -less});
    drawing.used_rows[row] = true;
  }
  drawing.moments.push_back(Json::array({time_ns, sizes, pairs}));
}

}  // namespace

Json ledgers_json(Reader& reader) {
  std::map<std::uint32_t, Drawing> drawings;
  for (const auto& [source, marks] : find_landmarks(reader)) {
    if (drawings.size() < kMostLedgers) drawings[source].marks = marks;
  }
  const std::int64_t start = reader.info().start_ns;
  const std::int64_t step = (reader.info().end_ns - start) / kMoments + 1;
  const Books books = play_books(
      reader, {[&](std::uint32_t source, const Book& book, std::int64_t from, std::int64_t until) {
        const auto found = drawings.find(source);
        if (found == drawings.end()) return;
        const Landmarks& marks = found->second.marks;
        const bool marked =
            from == marks.peak_ns || (marks.failure && from == marks.failure->at_ns);
        const bool inside = from >= start && from <= reader.info().end_ns;
        if (inside &&
            (marked || until == INT64_MAX || (from - start) / step != (until - start) / step)) {
          append_moment(found->second, book, from - start);
        }
      }});

  DetailList details(reader);
  Json listed = Json::array();
  for (auto& [source, drawing] : drawings) {
    if (drawing.moments.empty()) continue;
    const Book& book = books.at(source);
    const DeviceLedger& heading = book.heading();
    Json owners = Json::array();
    for (const Book::Owner& owner : book.owners()) owners.push_back(owner_title(owner));
    Json used = Json::object();
    const std::vector<Book::Row> rows = book.rows();
    for (std::size_t row = 0; row < drawing.used_rows.size(); ++row) {
      if (!drawing.used_rows[row]) continue;
      used[std::to_string(row)] = {rows[row].owner, details.add_stack(rows[row].stack),
                                   rows[row].kernel};
    }
    const auto& failure = drawing.marks.failure;
    listed.push_back({{"source", source},
                      {"title", fmt::format("{}, process {}", heading.device, heading.pid)},
                      {"basis", heading.basis},
                      {"late", heading.began_late},
                      {"peak", drawing.marks.peak_ns - start},
                      {"failure", failure ? Json(failure->at_ns - start) : Json()},
                      {"owners", std::move(owners)},
                      {"rows", std::move(used)},
                      {"moments", std::move(drawing.moments)}});
  }
  Json json = details.json();
  json["books"] = std::move(listed);
  return json;
}

}  // namespace accelscope::report
