#pragma once

#include <string>
#include <vector>

#include "live/sampler.hpp"

namespace accelscope::live {

enum class Tone { plain, heading, faint, good, warning, bad };

struct Span {
  std::string text;  ///< Safe for a terminal.
  Tone tone = Tone::plain;
};
using Line = std::vector<Span>;

/// Text that a filter finds in any letter case. An empty one finds everything.
struct Filter {
  std::string text;

  [[nodiscard]] bool finds(const DeviceInfo& device) const;
  [[nodiscard]] bool finds(const Process& process) const;
};

/// m, p, n, u, d, j or c, and whether it is turned round.
struct ProcessOrder {
  int key = 'm';
  bool reversed = false;
};

/// The heading and a line for each process that the filter finds, or whose device it finds.
[[nodiscard]] std::vector<Line> process_lines(const Machine& machine, const Filter& filter,
                                              ProcessOrder order, std::size_t width);

/// Escaped, and cut or padded to exactly `width` columns.
[[nodiscard]] std::string fit(std::string_view text, std::size_t width);

/// What `top` shows, with no knowledge of the terminal.
class TopScreen {
 public:
  static constexpr int kEscape = 27;
  static constexpr int kErase = 127;

  explicit TopScreen(bool unicode) : unicode_(unicode) {}

  void add(std::shared_ptr<const Sample> sample);

  /// Returns whether to go on.
  bool press(int key);

  [[nodiscard]] std::vector<Line> lines(std::size_t width, std::size_t height) const;
  [[nodiscard]] Line footer() const;

 private:
  struct Widths {
    std::size_t id, name, bar, history, memory_history;
  };

  [[nodiscard]] std::vector<const DeviceInfo*> shown_devices() const;
  void add_device(std::vector<Line>& lines, const DeviceInfo& device, const Widths& widths) const;
  void add_partitions(std::vector<Line>& lines, const DeviceInfo& device,
                      const Widths& widths) const;
  [[nodiscard]] std::string graph(const History::Shares& shares, std::size_t width) const;
  void edit_filter(int key);

  bool unicode_;
  bool partitions_turned_ = false;  ///< From what the room on the screen would choose.
  bool helping_ = false;
  bool typing_ = false;
  Filter filter_;
  ProcessOrder order_;
  std::shared_ptr<const Sample> sample_;
  History history_;
};

}  // namespace accelscope::live
