#pragma once

#include <map>
#include <set>

#include "ptx/module.hpp"

namespace accelscope::ptx {

/// What some kernels need from the rest of their module.
class Linkage {
 public:
  explicit Linkage(const Module& module);

  /// Adds all that the kernel refers to, however indirectly. Throws `unsupported`, and adds
  /// nothing, if a copy of it in another module could behave differently.
  void add(const Function& kernel);

  struct Variable {
    std::string_view name;
    const Statement* declaration = nullptr;
    bool is_constant = false;  ///< In constant memory.
  };

  std::set<const Function*> functions;
  std::set<const Statement*> declarations;
  /// Those that the program may write, so that a second module must not have its own.
  std::vector<Variable> variables;

 private:
  std::multimap<std::string_view, const Statement*> declared_;
  std::map<std::string_view, const Function*> defined_;
};

}  // namespace accelscope::ptx
