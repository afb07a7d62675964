#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace accelscope::views {

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
  bool shrinks = false;  ///< Its text may be cut to make the table fit.
};

struct Cell {
  Cell(std::string content, const char* ansi_style = nullptr)
      : text(std::move(content)), style(ansi_style) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  const char* style = nullptr;  ///< SGR parameters, such as "31" for red.
};

/// Whether stdout is a terminal that wants colour. Honours NO_COLOR.
[[nodiscard]] bool stdout_has_color();

/// The columns of the terminal that stdout is, or no limit for a pipe or file.
[[nodiscard]] std::size_t stdout_width();

/// Aligned text. Cells are escaped, so they may hold anything. Two that differ are never cut to the
/// same text.
class Table {
 public:
  explicit Table(std::vector<Column> columns);
  void add_row(std::vector<Cell> cells);
  [[nodiscard]] std::string render(bool color = false, std::size_t width = stdout_width()) const;

 private:
  [[nodiscard]] std::vector<std::size_t> column_widths(std::size_t width) const;
  [[nodiscard]] std::vector<std::string> cut_column(std::size_t column, std::size_t width) const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace accelscope::views
