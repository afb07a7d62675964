#pragma once

#include <initializer_list>
#include <string>

#include "core/dynamic_library.hpp"
#include "core/lazy.hpp"

namespace accelscope {

/// Binds a vendor function. Where the library lacks it, a call returns `Missing`, so an old driver
/// costs only the values that need the new symbol.
template <auto Missing, class Result, class... Args>
void bind_or(const DynamicLibrary& library, const char* name, Result (*&function)(Args...)) {
  if (!library.find(name, function)) function = [](Args...) -> Result { return Missing; };
}

/// A struct for a driver to fill, with room after it: vendors lengthen structs that have no
/// version.
template <class Struct>
struct Padded : Struct {
  char spare[256];
};

/// Whether LD_LIBRARY_PATH leads to it. A failed load tries dozens of paths under the loader's
/// lock, so a back end whose kernel driver is absent tries only a library that the user points at.
[[nodiscard]] bool on_library_path(const char* name);

/// The first of `names` that loads, as bound by `bind(library, api)`. It is kept for good. Null,
/// with the first name's error, if none loads; a later call then tries again.
template <class Api, class Bind>
const Api* load_api(std::initializer_list<const char*> names, std::string& error, Bind bind) {
  static const auto* const loaded = new Lazy<Api>;
  if (const Api* api = loaded->peek()) return api;
  for (const char* name : names) {
    const DynamicLibrary library(name);
    if (name == *names.begin()) error = library.error();
    if (!library) continue;
    Api api;
    bind(library, api);
    return &loaded->get([&] { return api; });
  }
  return nullptr;
}

}  // namespace accelscope
