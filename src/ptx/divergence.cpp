#include "ptx/divergence.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "ptx/flow.hpp"

namespace accelscope::ptx {
namespace {

// With the same operands in all lanes, these give the same result.
constexpr std::array kAlike{"mov",  "add",  "sub", "mul",       "mad",       "div",     "rem",
                            "min",  "max",  "abs", "neg",       "and",       "or",      "xor",
                            "not",  "shl",  "shr", "bfe",       "bfi",       "cvt",     "cvta",
                            "setp", "selp", "fma", "ld.global", "ld.shared", "ld.const"};
constexpr std::array kSpecialsThatDiffer{"%tid", "%lane", "%clock", "%globaltimer"};

// Inline assembly reuses its names, so a register that is declared in braces goes by those too.
using Register = std::pair<std::string_view, Flow::Index>;

struct Dependences {
  std::map<Register, std::vector<Register>> users;
  std::vector<Register> differing;
  std::set<Register> decide_branches;

  void add(const Statement& statement, const std::set<std::string_view>& local, Flow::Index piece) {
    const auto registers = [&](std::string_view text) {
      std::vector<Register> all;
      for (const std::string_view name : names_in(text))
        all.emplace_back(name, local.contains(name) ? piece : Flow::kNone);
      return all;
    };
    const std::vector<std::string_view> operands = statement.operands();
    std::vector<Register> inputs = registers(statement.guard);
    if (statement.is("bra.uni") || statement.is("brx.idx.uni")) return;
    if (statement.is("bra") || statement.is("brx") || statement.is("ret") || statement.is("exit")) {
      std::ranges::copy(registers(statement.rest), std::back_inserter(inputs));
      decide_branches.insert(inputs.begin(), inputs.end());
      return;
    }
    if (operands.empty() || operands[0].starts_with('[')) return;

    const bool broadcasts = statement.is("shfl.sync.idx") && operands.size() == 5 &&
                            operands[3] == "31" && operands[4] == "-1";
    for (std::size_t i = broadcasts ? 2 : 1; i < operands.size(); ++i)
      std::ranges::copy(registers(operands[i]), std::back_inserter(inputs));
    const auto is = [&](const char* opcode) { return statement.is(opcode); };
    const bool loads_argument = statement.is("ld.param") && statement.depth == 0;
    const bool differs = (!broadcasts && !loads_argument && std::ranges::none_of(kAlike, is)) ||
                         std::ranges::any_of(kSpecialsThatDiffer, [&](const char* special) {
                           return statement.rest.find(special) != std::string_view::npos;
                         });
    for (const Register& output : registers(operands[0])) {
      if (differs) {
        differing.push_back(output);
      } else {
        for (const Register& input : inputs) users[input].push_back(output);
      }
    }
  }
};

}  // namespace

bool may_diverge(const Function& kernel) {
  if (!kernel.required_block || (*kernel.required_block)[0] % 32 != 0) return true;
  Dependences found;
  for (Flow::Index first = 0, end = 0; first < kernel.body.size(); first = end) {
    end = end_of_piece(kernel, first);
    std::set<std::string_view> local;
    for (Flow::Index i = first; i < end; ++i) {
      const Statement& statement = kernel.body[i];
      if (statement.kind == Statement::Kind::instruction) found.add(statement, local, first);
      if (statement.name != ".reg" || statement.depth != 1) continue;
      for (const std::string_view name : names_in(statement.rest)) local.insert(name);
    }
  }
  while (!found.differing.empty()) {
    const Register each = found.differing.back();
    found.differing.pop_back();
    if (found.decide_branches.contains(each)) return true;
    if (const auto users = found.users.extract(each))
      std::ranges::copy(users.mapped(), std::back_inserter(found.differing));
  }
  return false;
}

}  // namespace accelscope::ptx
