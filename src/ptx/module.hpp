#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::ptx {

constexpr std::size_t kMaxPtxBytes = 256 << 20;
constexpr std::uint32_t kMaxDepth = 256;

/// All its views point into the module's text.
struct Statement {
  enum class Kind : std::uint8_t { instruction, directive, label, block_start, block_end };

  Kind kind = Kind::instruction;
  std::string_view text;    ///< All of it, with its semicolon or colon.
  std::string_view guard;   ///< Such as "%p1" or "!%p1".
  std::string_view name;    ///< The opcode with its suffixes, the directive, or the label.
  std::string_view rest;    ///< The operands.
  std::uint32_t depth = 0;  ///< How many inner blocks it is in.
  std::uint32_t line = 0;

  /// Whether the opcode is this one, with any further suffixes.
  [[nodiscard]] bool is(std::string_view opcode) const;
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> opcodes) const;
  /// Split at the commas that are in no brackets.
  [[nodiscard]] std::vector<std::string_view> operands() const;
};

/// The registers, labels and symbols in some operands or a declaration.
[[nodiscard]] std::vector<std::string_view> names_in(std::string_view text);

using BlockShape = std::array<std::uint64_t, 3>;

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::string_view header;      ///< Up to the body's brace.
  std::string_view parameters;  ///< Between the brackets after the name.
  std::string_view text;        ///< With the header and the body.
  std::vector<Statement> body;
  std::uint32_t parameter_count = 0;
  std::optional<BlockShape> required_block;  ///< From `.reqntid`, if that is in decimals.
};

/// PTX, split into statements. It refers to the text, which must outlive it.
struct Module {
  /// Throws `bad_input`, naming the line.
  explicit Module(std::string_view source);

  std::string_view text;
  std::vector<Statement> directives;  ///< All outside functions.
  std::vector<Function> functions;    ///< Those with a body.
};

}  // namespace accelscope::ptx
