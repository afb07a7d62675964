#include "ptx/mark_layout.hpp"

#include <algorithm>
#include <optional>

#include "accelscope/detail/protocol.hpp"
#include "ptx/fusion.hpp"

namespace accelscope::ptx {
namespace {
using Index = Flow::Index;

constexpr std::size_t kMostWordsOfAMark = 2;

bool is_end(const Statement& statement) {
  return statement.is("accelscope.end_laps") ||
         (statement.is("accelscope.event") && statement.operands()[0] == "1");
}

// The nearest places in the block, on either side of a mark, that no product spans.
std::optional<MarkLayout::Split> split_at(Index mark, const Flow::Block& block, const Flow& flow,
                                          const Function& kernel, const Fusion& fusion) {
  Index first = mark;
  while (first > block.first && (fusion.spans(first) || kernel.body[first].depth != 0 ||
                                 kernel.body[first].kind == Statement::Kind::block_end)) {
    --first;
  }
  Index end = mark + 1;
  while (end < block.end && fusion.spans(end)) end = end_of_piece(kernel, end);
  const bool is_past_a_branch = end == block.end && std::ranges::any_of(block.out, [&](Index edge) {
                                  return flow.edges[edge].branch != Flow::kNone;
                                });
  if (fusion.spans(first) || fusion.spans(end) || is_past_a_branch) return std::nullopt;
  return {{&kernel.body[first], &kernel.body[end - 1]}};
}

}  // namespace

MarkLayout::MarkLayout(const Function& kernel, bool opens_in_place) {
  const Flow flow(kernel);
  const Fusion fusion(kernel, flow);
  std::size_t in_margin = std::ranges::count_if(kernel.body, is_end);
  tests_ends = in_margin >= protocol::kMaxOpenEnds;
  bool all_split = true;
  for (const Flow::Block& block : flow.blocks) {
    bool has_marks = false;
    for (Index i = block.first; i < block.end; ++i) {
      const Statement& mark = kernel.body[i];
      if (!mark.is("accelscope") || (!opens_in_place && mark.is("accelscope.record"))) continue;
      has_marks = true;
      for (const std::string_view name : names_in(mark.rest))
        may_change_results |= fusion.is_product(name);
      if (!all_split || !fusion.spans(i)) continue;
      in_margin += is_end(mark) ? 0 : kMostWordsOfAMark;
      const auto split = split_at(i, block, flow, kernel, fusion);
      all_split = split && in_margin < protocol::kMaxOpenEnds &&
                  mark.is_any({"accelscope.event", "accelscope.lap", "accelscope.end_laps"});
      if (all_split) splits.emplace(&mark, *split);
    }
    for (Index loop = block.loop; has_marks && loop != Flow::kNone; loop = flow.loops[loop].parent)
      may_change_results |= fusion.rests_on_unrolling(flow.loops[loop]);
  }
  if (all_split) return;
  // One that stayed whole could start a new segment between another's clock and its append.
  splits.clear();
  may_change_results = true;
}

bool MarkLayout::tests(const Statement& mark) const {
  return is_end(mark) ? tests_ends : mark.is_any({"accelscope.event", "accelscope.lap"});
}

}  // namespace accelscope::ptx
