#include "report/ledgers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/details.hpp"
#include "report/row.hpp"
#include "trace/analysis/books.hpp"
#include "trace/analysis/event_text.hpp"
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
  std::string moments;
  std::vector<bool> used_rows;
};

// [time, [each owner's bytes], [row, bytes, row, bytes, ...]]
void append_moment(Drawing& drawing, const Book& book, std::int64_t time_ns) {
  std::string& json = drawing.moments += fmt::format("[{},[", time_ns);
  const std::vector<Book::Owner> owners = book.owners();
  for (const Book::Owner& owner : owners) append_number(json, owner.apart ? 0 : owner.bytes);
  close_list(json, "],[");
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
    append_number(json, row);
    append_number(json, -less);
    drawing.used_rows[row] = true;
  }
  close_list(json, "]],");
}

}  // namespace

std::string ledgers_json(Reader& reader) {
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
  std::string json = R"({"books":[)";
  for (auto& [source, drawing] : drawings) {
    if (drawing.moments.empty()) continue;
    const Book& book = books.at(source);
    const DeviceLedger& heading = book.heading();
    json += fmt::format(
        R"({{"source":{},"title":{},"basis":{},"late":{},"peak":{},"failure":{},"owners":[)",
        source, json_string(fmt::format("{}, process {}", heading.device, heading.pid)),
        json_string(heading.basis), heading.began_late, drawing.marks.peak_ns - start,
        drawing.marks.failure ? std::to_string(drawing.marks.failure->at_ns - start) : "null");
    for (const Book::Owner& owner : book.owners()) (json += json_string(owner_title(owner))) += ',';
    close_list(json, R"(],"rows":{)");
    const std::vector<Book::Row> rows = book.rows();
    for (std::size_t row = 0; row < drawing.used_rows.size(); ++row) {
      if (!drawing.used_rows[row]) continue;
      json += fmt::format(R"("{}":[{},{},{}],)", row, rows[row].owner,
                          details.add_stack(rows[row].stack), json_string(rows[row].kernel));
    }
    close_list(json, R"(},"moments":[)");
    close_list(json += drawing.moments, "]},");
  }
  close_list(json, "]," + details.json() + '}');
  return json;
}

}  // namespace accelscope::report
