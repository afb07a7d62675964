#include "views/table.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <set>

#include "core/text.hpp"

namespace accelscope::views {
namespace {
constexpr std::size_t kGap = 2;
constexpr std::size_t kNarrowest = 6;
// With no limit, a longer cell pushes its own row out, and leaves the others readable.
constexpr std::size_t kWidestPadding = 60;

// The start, and then the place where `text` parts from the nearest of `others`.
std::string cut_to_difference(const std::string& text, const std::set<std::string>& others,
                              std::size_t width) {
  std::size_t common = 0;
  for (const std::string& other : others) {
    if (other == text) continue;
    common = std::max<std::size_t>(common, std::ranges::mismatch(text, other).in1 - text.begin());
  }
  const std::string head = shorten(text, std::max<std::size_t>(width / 2, 1));
  const std::size_t room = width - std::min(width, text_width(head));
  std::size_t from =
      std::min(common - std::min(common, room / 3), text.size() - std::min(text.size(), room));
  while (from > 0 && (text[from] & 0xC0) == 0x80) --from;
  return head + shorten(std::string_view(text).substr(from), room);
}

}  // namespace

bool stdout_has_color() {
  const char* no_color = std::getenv("NO_COLOR");
  const char* term = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (no_color == nullptr || *no_color == '\0') &&
         (term == nullptr || std::string_view(term) != "dumb");
}

std::size_t stdout_width() {
  if (isatty(STDOUT_FILENO) == 0) return SIZE_MAX;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<Cell> titles;
  titles.reserve(columns_.size());
  for (const Column& column : columns_) titles.emplace_back(column.title, "1");
  add_row(std::move(titles));
}

void Table::add_row(std::vector<Cell> cells) {
  cells.resize(columns_.size(), "");
  for (Cell& cell : cells) cell.text = printable(cell.text);
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> Table::column_widths(std::size_t width) const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t own = text_width(row[i].text);
      if (width == SIZE_MAX && own > kWidestPadding) continue;
      widths[i] = std::clamp(own, widths[i], width);
    }
  }
  while (std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1)) > width) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (columns_[i].shrinks && widths[i] > (widest != nullptr ? *widest : kNarrowest)) {
        widest = &widths[i];
      }
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::vector<std::string> Table::cut_column(std::size_t column, std::size_t width) const {
  std::vector<std::string> texts;
  texts.reserve(rows_.size());
  for (const auto& row : rows_) texts.push_back(shorten(row[column].text, width));
  // What is still alike after the first round stays whole.
  for (const bool is_first : {true, false}) {
    std::map<std::string, std::set<std::string>> wholes;
    for (std::size_t i = 0; i < rows_.size(); ++i) wholes[texts[i]].insert(rows_[i][column].text);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::string& whole = rows_[i][column].text;
      const std::set<std::string>& alike = wholes[texts[i]];
      if (alike.size() < 2 || texts[i] == whole) continue;
      texts[i] = is_first ? cut_to_difference(whole, alike, width) : whole;
    }
  }
  return texts;
}

std::string Table::render(bool color, std::size_t width) const {
  const std::vector<std::size_t> widths = column_widths(width);
  std::vector<std::vector<std::string>> cut(columns_.size());
  for (std::size_t i = 0; i < cut.size() && width != SIZE_MAX; ++i)
    cut[i] = cut_column(i, widths[i]);
  std::string out;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::string text = width != SIZE_MAX ? cut[i][&row - rows_.data()] : row[i].text;
      const std::string padding(widths[i] - std::min(widths[i], text_width(text)), ' ');
      if (color && row[i].style != nullptr)
        text = fmt::format("\x1b[{}m{}\x1b[0m", row[i].style, text);
      out += columns_[i].align == Align::right ? padding + text : text + padding;
      out.append(kGap, ' ');
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

}  // namespace accelscope::views
