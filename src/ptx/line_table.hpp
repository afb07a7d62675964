#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::ptx {

/// A cubin's table from addresses to lines: DWARF 2's line program, with NVIDIA's opcode for
/// inlined calls. libdw reads only the section of the usual name, and a cubin has two.
struct LineTable {
  struct Row {
    std::uint64_t address = 0;
    std::uint32_t file = 1;
    std::uint32_t line = 1;
    std::uint32_t caller = 0;  ///< One more than the row in this sequence, or 0 for none.
  };
  /// The code of one function.
  struct Sequence {
    std::uint64_t start_at = 0;  ///< Where the section holds its address, which names the function.
    std::vector<Row> rows;
  };

  std::vector<std::string> files{""};
  std::vector<Sequence> sequences;
};

/// One for each file that was linked. Throws `bad_input`.
[[nodiscard]] std::vector<LineTable> line_tables_in(std::string_view section);

}  // namespace accelscope::ptx
