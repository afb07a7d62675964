#pragma once

#include <cstdint>
#include <string_view>

#include "drivers/cupti.hpp"

namespace accelscope::inject {

/// What a driver function does to memory.
struct MemoryFunction {
  enum class Effect : std::uint8_t {
    none,
    // These make something that a later call frees.
    allocates,
    allocates_pitched,
    allocates_in_pool,
    creates_physical,
    creates_array,
    registers_host,
    opens_import,
    imports_handle,
    // These act on what those made.
    retains_handle,
    maps,
    unmaps,
    frees,  ///< What its first parameter names.
    destroys_pool,
    // What these take has no size, and is of their `kind`.
    creates_context,
    destroys_context,
    releases_primary_context,
    launches,
    launches_graph,
    sets_limit,
    takes_unasked,  ///< Or gives back.
  };

  Effect effect = Effect::none;
  const char* kind = nullptr;
  bool apart = false;
  /// The parameter that names its function or graph; only the first call for each can take
  /// memory. Negative if every call can.
  std::int8_t once_for = -1;
  /// The parameter that names its device, for `Parameters::integer`, or else its stream.
  std::int8_t place = -1;
  bool readies_launch = false;  ///< A first launch is likely to follow.
  bool by_name = false;         ///< A name follows `once_for`, and each name has its first call.
};

/// By its name as CUPTI has it, with any suffix of version or of stream.
[[nodiscard]] MemoryFunction memory_function(std::string_view name);

/// The parameters of a call, which CUPTI lays out as a struct. Those that we read are all in
/// 8-byte places.
class Parameters {
 public:
  explicit Parameters(const cupti::Call& call)
      : words_(static_cast<const std::uint64_t*>(call.functionParams)) {}

  [[nodiscard]] std::uint64_t word(int index) const { return words_[index]; }
  /// What an output parameter has been set to.
  [[nodiscard]] std::uint64_t result(int index) const {
    return *pointer<const std::uint64_t*>(index);
  }
  template <class Pointer>
  [[nodiscard]] Pointer pointer(int index) const {
    return reinterpret_cast<Pointer>(words_[index]);
  }
  /// A 4-byte parameter, counted in 4-byte places.
  [[nodiscard]] int integer(int index) const { return reinterpret_cast<const int*>(words_)[index]; }

 private:
  const std::uint64_t* words_;
};

}  // namespace accelscope::inject
