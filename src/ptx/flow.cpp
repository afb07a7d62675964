#include "ptx/flow.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/fail.hpp"

namespace accelscope::ptx {
namespace {
using Index = Flow::Index;
using Kind = Statement::Kind;
constexpr Index kNone = Flow::kNone;

struct Jump {
  Index statement;
  Index target;  // A label's statement, or the body's size for the exit.
};

// The jumps that do not stay inside braces.
std::vector<Jump> jumps_in(const Function& function) {
  const std::vector<Statement>& body = function.body;
  const auto size = static_cast<Index>(body.size());
  std::map<std::string_view, Index> labels;
  for (Index i = 0; i < size; ++i) {
    if (body[i].kind == Kind::label && body[i].depth == 0) labels[body[i].name] = i;
  }
  std::vector<Jump> jumps;
  for (Index first = 0, end = 0; first < size; first = end) {
    end = end_of_piece(function, first);
    std::set<std::string_view> inner;
    for (Index i = first + 1; i < end; ++i) {
      if (body[i].kind == Kind::label) inner.insert(body[i].name);
    }
    for (Index i = first; i < end; ++i) {
      const auto label = [&](std::string_view name) {
        const auto found = labels.find(name);
        if (found != labels.end()) return found->second;
        fail(ErrorCode::bad_input, "line {} of the PTX: a branch leads to no label", body[i].line);
      };
      if (body[i].is("ret") || body[i].is("exit")) jumps.push_back({i, size});
      if (!body[i].is("bra") && !body[i].is("brx")) continue;
      const std::vector<std::string_view> operands = body[i].operands();
      const std::string_view name = operands.empty() ? "" : operands.back();
      if (inner.contains(name)) continue;
      if (body[i].is("bra")) {
        jumps.push_back({i, label(name)});
      } else {
        const Statement& table = body[std::min(label(name) + 1, size - 1)];
        for (const std::string_view target : table.operands()) jumps.push_back({i, label(target)});
      }
      if (jumps.size() > 4 * kMaxBlocks)
        fail(ErrorCode::unsupported, "it has more than {} branches", 4 * kMaxBlocks);
    }
  }
  return jumps;
}

bool never_falls_through(const Statement& last) {
  return last.depth == 0 && last.guard.empty() &&
         (last.is("bra") || last.is("brx") || last.is("ret") || last.is("exit") || last.is("trap"));
}

void find_blocks(const Function& function, Flow& flow) {
  const auto size = static_cast<Index>(function.body.size());
  const std::vector<Jump> jumps = jumps_in(function);
  std::set<Index> starts{0, size};
  for (const Jump& jump : jumps) starts.insert(jump.target);
  auto next = jumps.begin();
  for (Index first = 0, end = 0; first < size; first = end) {
    end = end_of_piece(function, first);
    if (never_falls_through(function.body[first])) starts.insert(end);
    for (; next != jumps.end() && next->statement < end; ++next) starts.insert(end);
  }
  if (starts.size() > kMaxBlocks)
    fail(ErrorCode::unsupported, "it has more than {} basic blocks", kMaxBlocks);

  flow.blocks.emplace_back();
  for (const Index start : starts) {
    flow.blocks.back().end = start;
    flow.blocks.push_back({start, start});
  }
  const auto block_of = [&](Index statement) {
    return static_cast<Index>(
        std::ranges::upper_bound(flow.blocks, statement, {}, &Flow::Block::first) -
        flow.blocks.begin() - 1);
  };
  for (const Jump& jump : jumps) {
    const Statement& branch = function.body[jump.statement];
    flow.edges.push_back({block_of(jump.statement), block_of(jump.target), jump.statement,
                          branch.depth == 0 && !branch.is("brx")});
  }
  for (Index block = 0; block + 1 < flow.blocks.size(); ++block) {
    if (block == 0 || !never_falls_through(function.body[flow.blocks[block].end - 1]))
      flow.edges.push_back({block, block + 1});
  }
  for (Index edge = 0; edge < flow.edges.size(); ++edge) {
    flow.blocks[flow.edges[edge].from].out.push_back(edge);
    flow.blocks[flow.edges[edge].to].in.push_back(edge);
  }
}

// The blocks that can be reached, each before those that it leads to, but for cycles.
std::vector<Index> reverse_postorder(const Flow& flow) {
  std::vector<Index> order;
  std::vector<bool> seen(flow.blocks.size());
  std::vector<std::pair<Index, Index>> path{{0, 0}};
  while (!path.empty()) {
    const auto [block, taken] = path.back();
    if (taken == flow.blocks[block].out.size()) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    ++path.back().second;
    const Index next = flow.edges[flow.blocks[block].out[taken]].to;
    if (!seen[next]) path.emplace_back(next, 0);
    seen[next] = true;
  }
  std::ranges::reverse(order);
  return order;
}

// After Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
class Dominators {
 public:
  Dominators(const Flow& flow, const std::vector<Index>& order)
      : rank_(flow.blocks.size(), kNone), above_(flow.blocks.size(), kNone) {
    for (Index rank = 0; rank < order.size(); ++rank) rank_[order[rank]] = rank;
    above_[0] = 0;
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Index block : order) {
        Index found = kNone;
        for (const Index edge : flow.blocks[block].in) {
          const Index from = flow.edges[edge].from;
          if (is_reached(from)) found = found == kNone ? from : common(found, from);
        }
        if (block != 0 && std::exchange(above_[block], found) != found) changed = true;
      }
    }
  }

  [[nodiscard]] bool is_reached(Index block) const { return above_[block] != kNone; }
  [[nodiscard]] bool dominates(Index head, Index block) const {
    return is_reached(block) && rank_[head] <= rank_[block] && common(head, block) == head;
  }

 private:
  [[nodiscard]] Index common(Index a, Index b) const {
    while (a != b) rank_[a] > rank_[b] ? a = above_[a] : b = above_[b];
    return a;
  }

  std::vector<Index> rank_;
  std::vector<Index> above_;
};

void find_loops(Flow& flow) {
  const std::vector<Index> order = reverse_postorder(flow);
  const Dominators dominators(flow, order);
  for (const Index head : order) {
    std::vector<Index> pending;
    for (const Index edge : flow.blocks[head].in) {
      if (dominators.dominates(head, flow.edges[edge].from))
        pending.push_back(flow.edges[edge].from);
    }
    if (pending.empty()) continue;
    if (flow.loops.size() == kMaxLoops)
      fail(ErrorCode::unsupported, "it has more than {} loops", kMaxLoops);
    Flow::Loop loop{head, flow.blocks[head].loop, std::vector<bool>(flow.blocks.size())};
    pending.push_back(head);
    while (!pending.empty()) {
      const Index block = pending.back();
      pending.pop_back();
      if (loop.holds[block] || !dominators.is_reached(block)) continue;
      loop.holds[block] = true;
      flow.blocks[block].loop = flow.loops.size();
      if (block == head) continue;
      for (const Index edge : flow.blocks[block].in) pending.push_back(flow.edges[edge].from);
    }
    flow.loops.push_back(std::move(loop));
  }
}

}  // namespace

Index end_of_piece(const Function& function, Index first) {
  if (function.body[first].kind != Kind::block_start) return first + 1;
  Index last = first + 1;
  while (function.body[last].depth != function.body[first].depth) ++last;
  return last + 1;
}

Flow::Flow(const Function& function) {
  find_blocks(function, *this);
  find_loops(*this);
}

std::vector<bool> Flow::reached_from(Index block, const std::vector<bool>& avoided) const {
  std::vector<bool> reached(blocks.size());
  for (std::vector<Index> pending{block}; !pending.empty();) {
    const Index from = pending.back();
    pending.pop_back();
    for (const Index edge : blocks[from].out) {
      const Index to = edges[edge].to;
      if (!reached[to] && !avoided[to]) pending.push_back(to);
      reached[to] = true;
    }
  }
  return reached;
}

}  // namespace accelscope::ptx
