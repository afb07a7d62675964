#include "ptx/twin.hpp"

#include <charconv>

#include "core/fail.hpp"
#include "ptx/fusion.hpp"
#include "ptx/image.hpp"

namespace accelscope::embedded {
std::string_view recorder_routines();
}

namespace accelscope::ptx {
namespace {

bool has(std::string_view text, const char* part) {
  return text.find(part) != std::string_view::npos;
}

void check_target(const Module& module) {
  const auto target = std::ranges::find(module.directives, ".target", &Statement::name);
  if (target == module.directives.end()) fail(ErrorCode::bad_input, "the PTX has no .target");
  if (has(target->rest, "debug")) fail(ErrorCode::unsupported, "{}", kBuiltForADebugger);
  const std::string_view number = target->rest.substr(target->rest.find('_') + 1);
  unsigned capability = 0;
  std::from_chars(number.data(), number.data() + number.size(), capability);
  if (capability < 70)
    fail(ErrorCode::unsupported, "its PTX is for {}; build it with -arch=sm_70 or later",
         target->rest);
}

}  // namespace

TwinWriter::TwinWriter(const Program& program, const Routines& routines, TwinOptions options)
    : program_(program),
      routines_(routines),
      options_(std::move(options)),
      linkage_(program.module()) {
  check_target(program.module());
}

Probes TwinWriter::add(const Function& kernel) {
  Linkage linkage = linkage_;
  linkage.add(kernel);
  const auto is_in_doubt = [&](const Function* function) {
    return !linkage_.functions.contains(function) && may_fuse(*function);
  };
  if (program_.fusing() == Fusing::unknown && std::ranges::any_of(linkage.functions, is_in_doubt)) {
    fail(ErrorCode::unsupported,
         "its cubin does not say whether its inline assembly was fused; build it with CUDA 13, or "
         "keep its PTX");
  }
  Edits edits;
  const std::string entry = fmt::format("ld.const.u64 accelscope_handle, [{}];\n", kLinksSymbol);
  Probes probes = add_probes(kernel, program_.places(), routines_, options_.probes, entry, edits);
  edits.replace({kernel.text.begin(), kernel.name.end()},
                fmt::format(".visible .entry {}{}", kernel.name, options_.suffix));
  if (options_.most_registers != 0 && !has(kernel.header, ".maxnreg") &&
      !has(kernel.header, ".minnctapersm")) {
    edits.insert_after(kernel.header, fmt::format("\n.maxnreg {}\n", options_.most_registers));
  }
  linkage_ = std::move(linkage);
  edits_.take(std::move(edits));
  return probes;
}

std::vector<std::string> TwinWriter::variables(bool are_constant) const {
  std::vector<std::string> names;
  for (const Linkage::Variable& variable : linkage_.variables) {
    if (!options_.suffix.empty() && variable.is_constant == are_constant)
      names.emplace_back(variable.name);
  }
  return names;
}

// A register of a variable's name holds its address, so no instruction needs to change.
std::string TwinWriter::load_links() const {
  std::string text;
  std::size_t place = 0;
  for (const std::string& name : linked()) {
    text += fmt::format(".reg .b64 {0};\nld.const.u64 {0}, [{1}+{2}];\n", name, kLinksSymbol,
                        8 * ++place);
  }
  return text;
}

std::string TwinWriter::text() const {
  const Module& module = program_.module();
  Edits edits = edits_;
  std::set<const Statement*> declarations = linkage_.declarations;
  for (const Linkage::Variable& variable : linkage_.variables) {
    if (!options_.suffix.empty() && !variable.is_constant) declarations.erase(variable.declaration);
  }
  std::vector<std::string_view> kept;
  const Statement* preamble = nullptr;
  for (const Statement& directive : module.directives) {
    const bool is_preamble = directive.name == ".version" || directive.name == ".target" ||
                             directive.name == ".address_size";
    if (is_preamble) preamble = &directive;
    if (is_preamble || directive.name == ".pragma" || declarations.contains(&directive))
      kept.push_back(directive.text);
  }
  edits.insert_after(preamble->text, fmt::format("\n.visible .const .align 8 .b64 {}[{}];",
                                                 kLinksSymbol, 1 + linked().size()));
  const std::string links = load_links();
  for (const Function* function : linkage_.functions) {
    kept.push_back(function->text);
    if (!links.empty()) edits.insert_first(start_of_code(*function), links);
    for (const Statement& statement : function->body) {
      if (statement.name == ".loc") edits.replace(statement.text, "");
    }
  }

  std::ranges::sort(kept, {}, &std::string_view::data);
  kept.push_back(module.text.substr(module.text.size()));
  const char* done = module.text.data();
  for (const std::string_view part : kept) {
    edits.replace({done, part.begin()}, "\n");
    done = part.data() + part.size();
  }
  return edits.applied_to(module.text);
}

const Routines& built_in_routines() {
  if (embedded::recorder_routines().empty()) {
    fail(ErrorCode::unsupported,
         "this accelscope cannot make twins, since it was built without the CUDA toolkit");
  }
  static const auto* const routines =
      new Routines(programs_in(embedded::recorder_routines()).front().module().text);
  return *routines;
}

}  // namespace accelscope::ptx
