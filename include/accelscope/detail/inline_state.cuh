#pragma once

// Between two pastes the state lives in named PTX variables, which python/accelscope declares.
// Warps that run pasted PTX never diverge.

#include "ring.hpp"

#define ACCELSCOPE_GET(type, name, constraint)              \
  [] {                                                      \
    type value;                                             \
    asm volatile("mov.b" name ";" : "=" constraint(value)); \
    return value;                                           \
  }()
#define ACCELSCOPE_GET32(name) ACCELSCOPE_GET(u32, "32 %0, accelscope_" #name, "r")
#define ACCELSCOPE_GET64(name) ACCELSCOPE_GET(u64, "64 %0, accelscope_" #name, "l")
#define ACCELSCOPE_SET32(name, value) asm volatile("mov.b32 accelscope_" #name ", %0;" ::"r"(value))

namespace accelscope::inline_ptx {
using namespace detail;

ACCELSCOPE_INLINE Team whole_warp() { return {warp::kAllLanes, 0}; }
ACCELSCOPE_INLINE u64 handle() { return ACCELSCOPE_GET64(handle); }
ACCELSCOPE_INLINE u32 lane() { return ACCELSCOPE_GET32(lane); }

/// Keeps one object in numbered variables. It costs no instruction, so it waits for no load.
template <class Object>
class Kept {
 public:
  ACCELSCOPE_INLINE static void save(const Object& object) {
    u32 words[kWords];
    memcpy(words, &object, sizeof object);
    save_from<0>(words);
  }
  ACCELSCOPE_INLINE static Object load() {
    u32 words[kWords];
    load_from<0>(words);
    Object object;
    memcpy(&object, words, sizeof object);
    return object;
  }

 private:
  static constexpr u32 kWords = sizeof(Object) / sizeof(u32);

  template <u32 Index>
  ACCELSCOPE_INLINE static void save_from(const u32* words) {
    asm volatile("mov.b32 accelscope_kept%1, %0;" ::"r"(words[Index]), "n"(Index));
    if constexpr (Index + 1 < kWords) save_from<Index + 1>(words);
  }
  template <u32 Index>
  ACCELSCOPE_INLINE static void load_from(u32* words) {
    asm volatile("mov.b32 %0, accelscope_kept%1;" : "=r"(words[Index]) : "n"(Index));
    if constexpr (Index + 1 < kWords) load_from<Index + 1>(words);
  }
};

}  // namespace accelscope::inline_ptx
