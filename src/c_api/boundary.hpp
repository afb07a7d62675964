#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "accelscope/accelscope.h"
#include "accelscope/device.hpp"
#include "core/fail.hpp"

// What every C function does on its way in and out.
namespace accelscope::c_api {

/// Turns the exception being handled into a status and this thread's last error.
accelscope_status record_failure() noexcept;

accelscope_status guarded(auto&& work) noexcept {
  try {
    work();
    return ACCELSCOPE_OK;
  } catch (...) {
    return record_failure();
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorCode::bad_input, "{} is null", name);
  return pointer;
}
#define REQUIRED(pointer) ::accelscope::c_api::required(pointer, #pointer)

/// For a call with one output, which is checked before the work is done.
template <class T>
accelscope_status produce(T* output, auto&& make) noexcept {
  return guarded([&] {
    REQUIRED(output);
    *output = make();
  });
}

template <class Sized>
std::size_t size_of(const Sized* sized) {
  constexpr std::size_t kLargest = 4096;
  const std::size_t size = required(sized, "the struct")->struct_size;
  if (size <= sizeof size || size > kLargest) {
    fail(ErrorCode::bad_input, "struct_size is {}; start the struct with ACCELSCOPE_INIT", size);
  }
  return size;
}

/// Fields that an older caller lacks are zero. A newer caller's must be, or they would be ignored.
template <class Sized>
Sized read_sized(const Sized* given) {
  const std::size_t size = size_of(given);
  const std::size_t known = std::min(size, sizeof(Sized));
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    fail(ErrorCode::unsupported, "the struct sets a field that this version of accelscope lacks");
  }
  Sized whole{};
  std::memcpy(&whole, given, known);
  return whole;
}

/// Fills no more than `size` bytes, and leaves in `struct_size` how many.
template <class Sized>
void write_sized(void* output, std::size_t size, Sized value) {
  value.struct_size = std::min(size, sizeof value);
  std::memcpy(output, &value, value.struct_size);
}

template <class Sized>
accelscope_status produce_sized(Sized* output, auto&& make) noexcept {
  return guarded([&] {
    const std::size_t size = size_of(output);
    write_sized<Sized>(output, size, make());
  });
}

inline accelscope_memory_info to_c(const DeviceMemoryInfo& info) {
  return {0, info.free, info.total, info.simulated};
}

inline char* duplicate(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

inline std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace accelscope::c_api
