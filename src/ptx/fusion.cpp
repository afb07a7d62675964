#include "ptx/fusion.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "ptx/edits.hpp"

namespace accelscope::ptx {
namespace {
using Index = Flow::Index;
using Names = std::set<std::string_view>;
using Links = std::multimap<std::string_view, std::string_view>;

bool has_any(const Statement& statement, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(
      parts, [&](const char* part) { return statement.name.find(part) != std::string_view::npos; });
}

bool may_be_fused(const Statement& statement) {
  return has_any(statement, {"f16", ".f32", ".f64"}) &&
         !has_any(statement, {".rn", ".rz", ".rm", ".rp"});
}

bool lacks_rounding_mode(const Statement& statement) {
  return statement.is_any({"mul", "add", "sub"}) && may_be_fused(statement);
}

struct Access {
  std::vector<std::string_view> written;
  std::vector<std::string_view> read;
};

Access access_of(const Statement& statement) {
  if (statement.kind != Statement::Kind::instruction || statement.rest.empty()) return {};
  const std::string_view first = statement.operands().front();
  if (first.starts_with('[') || statement.is("accelscope")) return {{}, names_in(statement.rest)};
  return {names_in(first), names_in(statement.rest.substr(first.size()))};
}

Names reached_from(Names names, const Links& links) {
  for (std::vector pending(names.begin(), names.end()); !pending.empty();) {
    const auto [first, end] = links.equal_range(pending.back());
    pending.pop_back();
    for (auto link = first; link != end; ++link) {
      if (names.insert(link->second).second) pending.push_back(link->second);
    }
  }
  return names;
}

// With all their copies. A product is fused only if each use of it can be, so a copy that never
// comes to an add matters too.
Names products_that_are_added(const Function& kernel) {
  Names products;
  Names summands;
  Links copies;
  Links origins;
  for (const Statement& statement : kernel.body) {
    if (statement.is_any({"mul", "div"}) && may_be_fused(statement)) {
      const Access access = access_of(statement);
      products.insert(access.written.begin(), access.written.end());
    } else if (statement.is_any({"add", "sub"}) && may_be_fused(statement)) {
      const Access access = access_of(statement);
      summands.insert(access.read.begin(), access.read.end());
    } else if (statement.is_any({"mov", "neg"})) {
      const Access access = access_of(statement);
      // Packing a whole vector is no copy of one product.
      if (access.written.size() > 4 || access.read.size() > 4) continue;
      for (const std::string_view to : access.written) {
        for (const std::string_view from : access.read) {
          copies.emplace(from, to);
          origins.emplace(to, from);
        }
      }
    }
  }
  summands = reached_from(std::move(summands), origins);
  std::erase_if(products, [&](std::string_view name) { return !summands.contains(name); });
  return reached_from(std::move(products), copies);
}

Names with_conversions(Names names, const Function& kernel) {
  Links conversions;
  for (const Statement& statement : kernel.body) {
    if (!statement.is_any({"cvt", "mov"})) continue;
    const Access access = access_of(statement);
    if (access.read.size() == 1 && access.written.size() == 1)
      conversions.emplace(access.read[0], access.written[0]);
  }
  return reached_from(std::move(names), conversions);
}

struct Mentions {
  std::vector<Index> reads;
  std::vector<Index> writes;  // Only those that are sure to happen.
};

std::map<std::string_view, Mentions> mentions_of(const Names& names, const Function& kernel) {
  std::map<std::string_view, Mentions> all;
  for (Index i = 0; i < kernel.body.size() && !names.empty(); ++i) {
    const Access access = access_of(kernel.body[i]);
    for (const std::string_view name : access.read) {
      if (names.contains(name)) all[name].reads.push_back(i);
    }
    for (const std::string_view name : access.written) {
      if (names.contains(name) && kernel.body[i].guard.empty()) all[name].writes.push_back(i);
    }
  }
  return all;
}

// Walks back from each read to the writes that can reach it. Adds 1 to `changes` where a stretch
// that the register lives through starts, and takes 1 off past its end.
void mark_life(const Mentions& mentions, const Flow& flow, std::vector<int>& changes) {
  std::vector<std::pair<Index, Index>> pending;  // A block, and the statement to go back from.
  for (const Index read : mentions.reads) {
    const auto after = std::ranges::upper_bound(flow.blocks, read, {}, &Flow::Block::first);
    pending.emplace_back(after - flow.blocks.begin() - 1, read);
    ++changes[read];
    --changes[read + 1];
  }
  for (std::vector<bool> seen(flow.blocks.size()); !pending.empty();) {
    const auto [index, end] = pending.back();
    pending.pop_back();
    const Flow::Block& block = flow.blocks[index];
    const auto later = std::ranges::lower_bound(mentions.writes, end);
    const bool is_written = later != mentions.writes.begin() && later[-1] >= block.first;
    ++changes[is_written ? later[-1] + 1 : block.first];
    --changes[end];
    if (is_written) continue;
    for (const Index edge : block.in) {
      const Index from = flow.edges[edge].from;
      if (!seen[from]) pending.emplace_back(from, flow.blocks[from].end);
      seen[from] = true;
    }
  }
}

}  // namespace

Fusion::Fusion(const Function& kernel, const Flow& flow) : kernel_(kernel), flow_(flow) {
  std::vector<int> changes(kernel.body.size() + 1);
  const Names products = products_that_are_added(kernel);
  for (const auto& [name, mentions] : mentions_of(products, kernel))
    mark_life(mentions, flow, changes);
  converted_ = with_conversions(products, kernel);
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  spans_.assign(changes.begin(), changes.end());
}

bool Fusion::rests_on_unrolling(const Flow::Loop& loop) const {
  const auto forbids = [](const Statement& statement) {
    return statement.name == ".pragma" && statement.rest.find("nounroll") != std::string_view::npos;
  };
  if (std::ranges::any_of(statements_of(kernel_, flow_.blocks[loop.head]), forbids)) return false;
  return std::ranges::any_of(flow_.edges, [&](const Flow::Edge& edge) {
    return loop.holds[edge.from] && (edge.to == loop.head || !loop.holds[edge.to]) &&
           spans(flow_.blocks[edge.to].first);
  });
}

bool may_fuse(const Function& function) { return !products_that_are_added(function).empty(); }

// A cubin keeps no comments to tell inline assembly by. But LLVM ends an opcode with a space and a
// tab, and people do not.
bool was_compiled_to_fuse(const Module& module) {
  return std::ranges::any_of(module.functions, [](const Function& function) {
    return std::ranges::any_of(function.body, [](const Statement& each) {
      return lacks_rounding_mode(each) &&
             std::string_view(each.name.end(), each.text.end()).starts_with(" \t");
    });
  });
}

std::string without_fusing(const Module& module) {
  Edits edits;
  for (const Function& function : module.functions) {
    for (const Statement& each : function.body) {
      if (lacks_rounding_mode(each))
        edits.insert_after(each.name.substr(0, each.name.find('.')), ".rn");
    }
  }
  return edits.applied_to(module.text);
}

}  // namespace accelscope::ptx
