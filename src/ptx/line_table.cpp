#include "ptx/line_table.hpp"

#include <utility>

#include "ptx/cursor.hpp"

namespace accelscope::ptx {
namespace {

constexpr const char* kWhat = "the cubin's line table";
constexpr std::size_t kLongestPath = 4096;

enum Opcode : std::uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvanceAddress = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kAddConstant = 8,
  kAddFixed = 9,
};
enum Extended : std::uint8_t { kEndSequence = 1, kSetAddress = 2, kInlinedCall = 0x90 };

struct Encoding {
  std::uint8_t instruction_bytes, is_statement;
  std::int8_t line_base;
  std::uint8_t line_range, opcode_base;
};

void read_files(Cursor header, std::vector<std::string>& files) {
  std::vector<std::string_view> folders{""};
  while (!folders.emplace_back(header.text()).empty()) {
  }
  for (std::string_view name; !(name = header.text()).empty(); header.leb128(), header.leb128()) {
    const std::uint64_t folder = header.leb128();
    header.require(folder < folders.size() && folders[folder].size() < kLongestPath);
    const bool is_whole = folders[folder].empty() || name.starts_with('/');
    files.push_back(is_whole ? std::string(name) : fmt::format("{}/{}", folders[folder], name));
  }
}

void read_table(Cursor program, std::string_view section, LineTable& table) {
  const auto version = program.fixed<std::uint16_t>();
  if (version != 2 && version != 3) return;  // The kernel still gets a twin, without lines.
  Cursor header(program.bytes(program.fixed<std::uint32_t>()), kWhat);
  const auto code = header.fixed<Encoding>();
  header.require(code.line_range != 0 && code.opcode_base != 0);
  const std::string_view operand_counts = header.bytes(code.opcode_base - 1);
  read_files(header, table.files);

  LineTable::Row row;
  LineTable::Sequence sequence;
  const auto advance = [&](std::uint8_t special) {
    row.address += (special - code.opcode_base) / code.line_range * code.instruction_bytes;
  };
  while (!program.rest().empty()) {
    const auto opcode = program.fixed<std::uint8_t>();
    if (opcode >= code.opcode_base) {
      advance(opcode);
      row.line += code.line_base + (opcode - code.opcode_base) % code.line_range;
      sequence.rows.push_back(row);
    } else if (opcode == kExtended) {
      Cursor operands(program.bytes(program.leb128()), kWhat);
      const int extended = operands.rest().empty() ? 0 : operands.fixed<std::uint8_t>();
      if (extended == kSetAddress) sequence.start_at = operands.rest().data() - section.data();
      if (extended == kInlinedCall) row.caller = operands.leb128();
      if (extended == kEndSequence) {
        table.sequences.push_back(std::exchange(sequence, {}));
        row = {};
      }
    } else if (opcode == kCopy) {
      sequence.rows.push_back(row);
    } else if (opcode == kAdvanceAddress) {
      row.address += program.leb128() * code.instruction_bytes;
    } else if (opcode == kAdvanceLine) {
      row.line += program.leb128(true);
    } else if (opcode == kSetFile) {
      row.file = program.leb128();
    } else if (opcode == kAddConstant) {
      advance(255);
    } else if (opcode == kAddFixed) {
      row.address += program.fixed<std::uint16_t>();
    } else {
      for (auto left = static_cast<std::uint8_t>(operand_counts[opcode - 1]); left != 0; --left)
        program.leb128();
    }
  }
}

}  // namespace

std::vector<LineTable> line_tables_in(std::string_view section) {
  std::vector<LineTable> tables;
  for (Cursor whole(section, kWhat); !whole.rest().empty();) {
    const Cursor program(whole.bytes(whole.fixed<std::uint32_t>()), kWhat);
    read_table(program, section, tables.emplace_back());
  }
  return tables;
}

}  // namespace accelscope::ptx
