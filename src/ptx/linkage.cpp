#include "ptx/linkage.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"

namespace accelscope::ptx {
namespace {

// Strings and tables that compilers make, and that nothing writes.
constexpr std::array kLiterals{"$str",        "_$_str",         "__unnamed_",
                               "__cudart_",   "assertMessage_", "assertFile_",
                               "assertFunc_", "printfFormat_",  "printfPrefix_"};

// What the driver supplies to any module.
constexpr std::array<std::string_view, 4> kBuiltIn{"vprintf", "malloc", "free", "__assertfail"};

[[noreturn]] void refuse(const char* why) { fail(ErrorCode::unsupported, "{}", why); }

// Up to a variable's value.
std::string_view head_of(const Statement& declaration) {
  return declaration.text.substr(0, declaration.text.find('='));
}
bool says(const Statement& declaration, const char* word) {
  return head_of(declaration).find(word) != std::string_view::npos;
}

std::vector<std::string_view> names_declared_by(const Statement& declaration) {
  const std::string_view head = head_of(declaration);
  std::vector<std::string_view> names;
  const char* counted = head.data();
  std::ptrdiff_t open = 0;
  for (const std::string_view name : names_in(head)) {
    open += std::count(counted, name.begin(), '(') - std::count(counted, name.begin(), ')');
    counted = name.data();
    if (open == 0) names.push_back(name);
  }
  return names;
}

// What the PTX pass and the C++ header leave in a kernel.
bool is_recorders(std::string_view name) {
  return name.starts_with("accelscope_") || name.find("11stored_name") != std::string_view::npos ||
         name.find("15recorder_detail") != std::string_view::npos;
}

void check(const Statement& statement, bool is_in_kernel) {
  if (statement.name == ".callprototype" || statement.name == ".calltargets")
    refuse("it calls a function through a pointer");
  if (statement.name == ".global" || statement.name == ".const")
    refuse("it has a static variable that no other module can reach");
  if (statement.is("cvta.to.const")) refuse("it is given a pointer to constant memory");
  if (statement.is("exit") && !is_in_kernel) refuse("it exits inside a function that it calls");
  if (statement.is("accelscope") ||
      (statement.name != ".loc" && std::ranges::any_of(names_in(statement.rest), is_recorders))) {
    refuse("it has scopes of its own");
  }
}

// A variable in global memory is found by its name, wherever it is.
void check_extern(std::string_view name, const Statement& declaration) {
  if (says(declaration, ".func") && std::ranges::count(kBuiltIn, name) == 0)
    refuse("it calls a function of another file");
  if (says(declaration, ".const")) refuse("it uses a constant variable of another file");
}

}  // namespace

Linkage::Linkage(const Module& module) {
  for (const Function& function : module.functions) defined_[function.name] = &function;
  for (const Statement& directive : module.directives) {
    if (!directive.text.ends_with(';') || directive.name == ".pragma") continue;
    for (const std::string_view name : names_declared_by(directive))
      declared_.emplace(name, &directive);
  }
}

void Linkage::add(const Function& kernel) {
  std::set<const Function*> new_functions{&kernel};
  std::set<const Statement*> new_declarations;
  std::vector<Variable> new_variables;
  std::vector<const Function*> pending{&kernel};
  const auto use = [&](std::string_view name, const Statement& user) {
    if (const auto found = defined_.find(name); found != defined_.end()) {
      if (!user.is("call")) refuse("it takes the address of a function");
      if (new_functions.insert(found->second).second) pending.push_back(found->second);
    }
    for (auto [entry, end] = declared_.equal_range(name); entry != end; ++entry) {
      const Statement& declaration = *entry->second;
      if (says(declaration, ".extern") && !defined_.contains(name)) check_extern(name, declaration);
      if (!new_declarations.insert(&declaration).second || declarations.contains(&declaration) ||
          says(declaration, ".func") || says(declaration, ".shared") ||
          std::ranges::any_of(kLiterals,
                              [&](const char* start) { return name.starts_with(start); })) {
        continue;
      }
      if (says(declaration, "ref ") || says(declaration, "ref\t"))
        refuse("it uses a texture or surface reference");
      if (names_declared_by(declaration).size() != 1 ||
          !names_in(declaration.text.substr(head_of(declaration).size())).empty()) {
        refuse("it uses a variable that is declared together with another");
      }
      new_variables.push_back({name, &declaration, says(declaration, ".const")});
    }
  };
  while (!pending.empty()) {
    const Function& function = *pending.back();
    pending.pop_back();
    for (const Statement& statement : function.body) {
      check(statement, &function == &kernel);
      if (statement.kind != Statement::Kind::instruction) continue;
      for (const std::string_view name : names_in(statement.rest)) use(name, statement);
    }
  }
  functions.merge(new_functions);
  declarations.merge(new_declarations);
  variables.insert(variables.end(), new_variables.begin(), new_variables.end());
}

}  // namespace accelscope::ptx
