#include "trace/analysis/memory.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "trace/analysis/books.hpp"
#include "trace/format/format.hpp"
#include "trace/ledger_names.hpp"

namespace accelscope::trace {
namespace {

struct State {
  std::vector<Book::Owner> owners;
  std::vector<Book::Row> rows;
};

/// What one pass gathers of a book.
struct Question {
  std::int64_t at_ns = 0;
  std::optional<std::int64_t> since_ns;
  State then;
  State now;
  std::optional<std::vector<std::int64_t>> floors;  // Each row's least in the second half.
};

template <class Item>
void subtract(std::vector<Item>& now, const std::vector<Item>& then) {
  for (std::size_t i = 0; i < std::min(now.size(), then.size()); ++i) {
    now[i].bytes -= then[i].bytes;
    now[i].count -= then[i].count;
  }
}

// These grow whenever something else is freed, and no line of the program is to blame.
bool is_left_over(const std::string& kind) {
  using namespace ledger;
  return kind == kCached || kind == kFragmented || kind == kPoolCache || kind == kRounding;
}

DeviceLedger answer(const Reader& reader, const Book& book, Question& question) {
  DeviceLedger result = book.heading();
  result.at_ns = question.at_ns - reader.info().start_ns;
  auto& [owners, rows] = question.now;
  subtract(owners, question.then.owners);
  subtract(rows, question.then.rows);
  for (const Book::Owner& owner : owners) {
    if (!owner.apart) result.bytes += owner.bytes;
    if (owner.kind == ledger::kUnexplained) {
      result.unexplained_bytes = owner.bytes;
    } else if (owner.bytes != 0) {
      (owner.apart ? result.apart : result.owners).push_back(owner);
    }
  }
  for (auto* list : {&result.owners, &result.apart}) {
    std::stable_sort(list->begin(), list->end(),
                     [](const auto& a, const auto& b) { return a.bytes > b.bytes; });
  }

  // A leak stays, while what one step holds comes and goes. So growth that lasted comes first.
  std::vector<std::tuple<std::int64_t, std::int64_t, std::size_t>> order;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Book::Owner& owner = owners[rows[i].owner];
    if (rows[i].bytes == 0 || owner.apart || owner.kind == ledger::kUnexplained) continue;
    if (question.since_ns && (rows[i].bytes < 0 || is_left_over(owner.kind))) continue;
    const std::int64_t then = i < question.then.rows.size() ? question.then.rows[i].bytes : 0;
    const std::int64_t floor =
        question.floors && i < question.floors->size() ? (*question.floors)[i] : 0;
    order.emplace_back(std::min<std::int64_t>(then - floor, 0), -rows[i].bytes, i);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [lasting, size, index] : order) {
    const Book::Row& row = rows[index];
    const Book::Owner& owner = owners[row.owner];
    result.stacks.push_back(
        {{owner.library, owner.kind, row.bytes, row.count}, row.kernel, reader.stack(row.stack)});
  }
  result.failure = book.first_failure();
  if (result.failure) result.failure->at_ns -= reader.info().start_ns;
  return result;
}

}  // namespace

std::map<std::uint32_t, Landmarks> find_landmarks(Reader& reader) {
  std::map<std::uint32_t, Landmarks> landmarks;
  std::map<std::uint32_t, std::pair<std::int64_t, std::int64_t>> highest;
  play_books(reader,
             {[&](std::uint32_t source, const Book& book, std::int64_t from, std::int64_t until) {
               Landmarks& own = landmarks[source];
               const auto [height, first] = highest.try_emplace(source, book.height());
               if (first || book.height() > height->second) {
                 height->second = book.height();
                 own.peak_ns = from;
               }
               own.end_ns = from;
               if (until == INT64_MAX) own.failure = book.first_failure();
             }});
  return landmarks;
}

std::vector<DeviceLedger> explain_memory(Reader& reader, const MemoryOptions& options) {
  using enum MemoryOptions::Moment;
  const std::int64_t start = reader.info().start_ns;
  std::map<std::uint32_t, Question> questions;
  for (const auto& [source, marks] : find_landmarks(reader)) {
    if (options.at == failure && !marks.failure) continue;
    Question& question = questions[source];
    question.at_ns = options.at == peak      ? marks.peak_ns
                     : options.at == end     ? marks.end_ns
                     : options.at == failure ? marks.failure->at_ns
                                             : start + bounded_time(options.time_ns);
    if (options.since_ns)
      question.since_ns = std::min(start + bounded_time(*options.since_ns), question.at_ns);
  }
  if (options.at == time && options.since_ns > options.time_ns) {
    fail(ErrorCode::bad_input, "the time to compare with is after the time to look at");
  }
  if (questions.empty()) return {};

  const auto on_state = [&](std::uint32_t source, const Book& book, std::int64_t from,
                            std::int64_t until) {
    const auto found = questions.find(source);
    if (found == questions.end()) return;
    Question& question = found->second;
    const auto covers = [&](std::int64_t moment) { return from <= moment && moment < until; };
    if (covers(question.at_ns)) question.now = {book.owners(), book.rows()};
    if (!question.since_ns) return;
    if (covers(*question.since_ns)) question.then = {book.owners(), book.rows()};
    if (!covers(std::midpoint(*question.since_ns, question.at_ns))) return;
    question.floors.emplace();
    for (const Book::Row& row : book.rows()) question.floors->push_back(row.bytes);
  };
  const auto on_change = [&](std::uint32_t source, const Book& book, std::size_t row,
                             std::int64_t when) {
    const auto found = questions.find(source);
    if (found == questions.end() || when > found->second.at_ns) return;
    auto& floors = found->second.floors;
    if (floors && row < floors->size())
      (*floors)[row] = std::min((*floors)[row], book.bytes_in(row));
  };
  const Books books = play_books(reader, {on_state, on_change});

  std::vector<DeviceLedger> ledgers;
  for (auto& [source, question] : questions) {
    if (books.contains(source)) ledgers.push_back(answer(reader, books.at(source), question));
  }
  std::stable_sort(ledgers.begin(), ledgers.end(), [](const auto& a, const auto& b) {
    return std::tie(a.device, a.pid) < std::tie(b.device, b.pid);
  });
  return ledgers;
}

std::vector<PeakChange> diff_peaks(const std::vector<DeviceLedger>& before,
                                   const std::vector<DeviceLedger>& after,
                                   std::optional<double> threshold_percent) {
  std::map<std::string, std::pair<PeakChange, std::map<std::string, PeakChange::Owner>>> devices;
  for (const auto* run : {&before, &after}) {
    for (const DeviceLedger& own : *run) {
      auto& [change, owners] = devices[own.device];
      auto& total = run == &before ? change.before_bytes : change.after_bytes;
      total = total.value_or(0) + own.bytes;
      for (const MemoryOwner& owner : own.owners) {
        PeakChange::Owner& sums = owners[owner_title(owner)];
        (run == &before ? sums.before_bytes : sums.after_bytes) += owner.bytes;
      }
    }
  }
  std::vector<PeakChange> changes;
  for (auto& [device, entry] : devices) {
    auto& [change, owners] = entry;
    change.device = device;
    for (const auto& [title, sums] : owners) {
      if (sums.before_bytes != sums.after_bytes)
        change.owners.push_back({title, sums.before_bytes, sums.after_bytes});
    }
    std::stable_sort(change.owners.begin(), change.owners.end(), [](const auto& a, const auto& b) {
      return a.after_bytes - a.before_bytes > b.after_bytes - b.before_bytes;
    });
    change.regressed = threshold_percent && change.before_bytes && change.after_bytes &&
                       100 * static_cast<double>(*change.after_bytes - *change.before_bytes) >
                           *threshold_percent * static_cast<double>(*change.before_bytes);
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace accelscope::trace
