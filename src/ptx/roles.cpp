#include "ptx/roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace accelscope::ptx {
namespace {
using Index = Flow::Index;

constexpr std::array kNames{"worker", "producer", "consumer"};

// An outermost loop.
struct Nest {
  Index loop = 0;
  std::vector<bool> leads_to;
  int kind = 0;  // A place in kNames.
  bool waits_for_others = false;
  std::size_t group = 0;
};

Nest nest_of(const Function& kernel, const Flow& flow, Index loop,
             const std::vector<bool>& dealers) {
  Nest nest{loop, flow.reached_from(flow.loops[loop].head, dealers)};
  for (Index block = 0; block < flow.blocks.size(); ++block) {
    if (!flow.loops[loop].holds[block]) continue;
    for (const Statement& each : statements_of(kernel, flow.blocks[block])) {
      if (each.is_any({"mma", "wmma.mma", "wgmma.mma_async", "tcgen05.mma"})) nest.kind = 2;
      if (each.is("cp.async")) nest.kind = std::max(nest.kind, 1);
      nest.waits_for_others |= each.is_any({"mbarrier", "bar.arrive", "barrier.arrive"});
    }
  }
  return nest;
}

}  // namespace

bool deals_partitions(const Function& kernel, const Flow& flow, const Flow::Loop& loop) {
  const auto head = statements_of(kernel, flow.blocks[loop.head]);
  const auto barrier = std::ranges::find_if(
      head, [](const Statement& each) { return each.is("barrier.sync") && each.rest == "1"; });
  return std::any_of(barrier, head.end(), [](const Statement& each) {
    return each.is_any({"ld.shared.b8", "ld.shared.u8", "ld.shared.s8"});
  });
}

std::map<Index, std::string> roles_of_loops(const Function& kernel, const Flow& flow) {
  std::vector<bool> dealers(flow.blocks.size());
  for (const Flow::Loop& loop : flow.loops)
    dealers[loop.head] = deals_partitions(kernel, flow, loop);
  std::vector<Nest> nests;
  for (Index loop = 0; loop < flow.loops.size(); ++loop) {
    const Index parent = flow.loops[loop].parent;
    if (!dealers[flow.loops[loop].head] &&
        (parent == Flow::kNone || dealers[flow.loops[parent].head]))
      nests.push_back(nest_of(kernel, flow, loop, dealers));
  }

  // Loops that one warp can run both of belong to one role. Those that all can run belong to none.
  const auto are_joined = [&](const Nest& a, const Nest& b) {
    return a.leads_to[flow.loops[b.loop].head] || b.leads_to[flow.loops[a.loop].head];
  };
  std::vector<Nest> apart;
  std::ranges::copy_if(nests, std::back_inserter(apart), [&](const Nest& nest) {
    return !std::ranges::all_of(nests, [&](const Nest& other) { return are_joined(nest, other); });
  });
  for (std::size_t i = 0; i < apart.size(); ++i) {
    apart[i].group = i;
    for (std::size_t j = 0; j < i; ++j) {
      const std::size_t from = apart[i].group, to = apart[j].group;
      if (from == to || !are_joined(apart[i], apart[j])) continue;
      for (std::size_t k = 0; k <= i; ++k)
        apart[k].group = apart[k].group == from ? to : apart[k].group;
    }
  }
  std::map<std::size_t, int> kinds;
  for (const Nest& nest : apart) kinds[nest.group] = std::max(kinds[nest.group], nest.kind);

  // A compiler also makes versions of one loop, but those do the same kind of work.
  std::set<int> waiting_kinds;
  for (const Nest& nest : apart) {
    if (nest.waits_for_others) waiting_kinds.insert(kinds[nest.group]);
  }
  if (waiting_kinds.size() < 2 && std::ranges::count(dealers, true) == 0 &&
      std::ranges::none_of(kernel.body, [](auto& each) { return each.is("setmaxnreg"); })) {
    return {};
  }
  std::map<Index, std::string> roles;
  for (const Nest& nest : apart) {
    const int kind = kinds[nest.group];
    const auto number = std::count_if(kinds.begin(), kinds.upper_bound(nest.group),
                                      [&](const auto& group) { return group.second == kind; });
    roles[nest.loop] = number == 1 ? kNames[kind] : fmt::format("{} {}", kNames[kind], number);
  }
  return roles;
}

}  // namespace accelscope::ptx
