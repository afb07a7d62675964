#pragma once

#include <elf.h>

#include <cstdint>

#include "core/dynamic_library.hpp"

namespace accelscope::inject {

/// Gives the function that a program gets in place of the one of this name, or null for that one.
/// It runs under a lock of the loader, so it must not call `dlsym`.
using Replacement = void* (*)(const char* name);

/// From now on, the program's modules get replacements, both for what they import and from `dlsym`.
/// A module that is loaded later is covered once anything calls `dlsym`, as its loader does to use
/// it. NVIDIA's own libraries, libc and this library keep the originals.
void replace_imports(Replacement replacement);

/// The functions of a loaded library, for a Replacement to look up.
class Exports {
 public:
  /// `known` is the name of any one of them.
  Exports(const DynamicLibrary& library, const char* known);

  [[nodiscard]] void* find(const char* name) const;

 private:
  std::uintptr_t base_ = 0;
  const Elf64_Sym* symbols_ = nullptr;
  const char* strings_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace accelscope::inject
