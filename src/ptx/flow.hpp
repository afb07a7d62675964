#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptx/module.hpp"

namespace accelscope::ptx {

constexpr std::size_t kMaxBlocks = 20'000;
constexpr std::size_t kMaxLoops = 1000;

/// The control flow of one function. What is in braces, as inline assembly is, stays in one piece.
struct Flow {
  using Index = std::uint32_t;
  static constexpr Index kNone = ~Index{0};

  /// Statements from `first` up to `end`. The first block is empty, and so is the last: the exit.
  struct Block {
    Index first = 0;
    Index end = 0;
    std::vector<Index> out;  ///< Edges.
    std::vector<Index> in;
    Index loop = kNone;  ///< The innermost.
  };
  struct Edge {
    Index from = 0;
    Index to = 0;
    Index branch = kNone;    ///< Its statement, or none if control falls through.
    bool takes_code = true;  ///< False for a table's branch, and one out of braces.
  };
  /// A cycle that can be entered only at its head. A branch backwards need not make one.
  struct Loop {
    Index head = 0;
    Index parent = kNone;
    std::vector<bool> holds;  ///< For each block.
  };

  /// Throws `bad_input` for a branch to no label, and `unsupported` past the limits above.
  explicit Flow(const Function& function);

  /// The blocks that can follow `block`, on paths that avoid the marked ones.
  [[nodiscard]] std::vector<bool> reached_from(Index block, const std::vector<bool>& avoided) const;

  std::vector<Block> blocks;
  std::vector<Edge> edges;
  std::vector<Loop> loops;  ///< Outer ones first.
};

/// One past the statement, or past the braces that it opens.
[[nodiscard]] Flow::Index end_of_piece(const Function& function, Flow::Index first);

[[nodiscard]] inline std::span<const Statement> statements_of(const Function& function,
                                                              const Flow::Block& block) {
  return std::span(function.body).subspan(block.first, block.end - block.first);
}

}  // namespace accelscope::ptx
