#pragma once

// What the ring protocol needs from a CUDA warp. cpu_warp.hpp gives the same to a thread.

#include "protocol.hpp"

#define ACCELSCOPE_TARGET on_cuda
#define ACCELSCOPE_INLINE __device__ __forceinline__
#define ACCELSCOPE_NAME_STORAGE static __constant__ const

// A call keeps hot loops small, but ptxas serialises wgmma and ignores setmaxnreg around one.
#ifndef ACCELSCOPE_INLINE_SLOW_PATH
#if defined(__CUDA_ARCH_SPECIFIC__) || defined(__CUDA_ARCH_FAMILY_SPECIFIC__) || \
    defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define ACCELSCOPE_INLINE_SLOW_PATH 1
#else
#define ACCELSCOPE_INLINE_SLOW_PATH 0
#endif
#endif
#if ACCELSCOPE_INLINE_SLOW_PATH
#define ACCELSCOPE_SLOW_PATH ACCELSCOPE_INLINE
#else
#define ACCELSCOPE_SLOW_PATH static __device__ __noinline__
#endif

// The memory order of what a warp owns.
#ifndef ACCELSCOPE_OWN_ORDER
#define ACCELSCOPE_OWN_ORDER ""
#endif

#define ACCELSCOPE_UNROLL _Pragma("unroll")
#define ACCELSCOPE_NO_UNROLL _Pragma("unroll 1")

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace warp {
using protocol::u32;
using protocol::u64;

constexpr u32 kLanes = 32;
constexpr u32 kAllLanes = ~0U;
constexpr bool kHasReplays = true;

// Volatile, so that the slow path reads these again instead of holding registers.
#define ACCELSCOPE_SPECIAL_REGISTER(type, name, instruction, constraint) \
  ACCELSCOPE_INLINE type name() {                                        \
    type value;                                                          \
    asm volatile(instruction : constraint(value));                       \
    return value;                                                        \
  }
ACCELSCOPE_SPECIAL_REGISTER(u32, lane, "mov.u32 %0, %%laneid;", "=r")
ACCELSCOPE_SPECIAL_REGISTER(u32, lanes_below, "mov.u32 %0, %%lanemask_lt;", "=r")
ACCELSCOPE_SPECIAL_REGISTER(u32, sm, "mov.u32 %0, %%smid;", "=r")
ACCELSCOPE_SPECIAL_REGISTER(u32, slot_in_sm, "mov.u32 %0, %%warpid;", "=r")
ACCELSCOPE_SPECIAL_REGISTER(u64, grid, "mov.u64 %0, %%gridid;", "=l")
ACCELSCOPE_SPECIAL_REGISTER(u64, nanoseconds, "mov.u64 %0, %%globaltimer;", "=l")
ACCELSCOPE_SPECIAL_REGISTER(
    u64, block,
    "{ .reg .u32 a, b, c; mov.u32 a, %%ctaid.z; mov.u32 b, %%nctaid.y; mov.u32 c, %%ctaid.y;"
    "  mad.lo.u32 a, a, b, c; mov.u32 b, %%nctaid.x; mov.u32 c, %%ctaid.x; cvt.u64.u32 %0, c;"
    "  mad.wide.u32 %0, a, b, %0; }",
    "=l")
ACCELSCOPE_SPECIAL_REGISTER(
    u32, thread_in_block,
    "{ .reg .u32 a, b; mov.u32 %0, %%tid.z; mov.u32 a, %%ntid.y; mov.u32 b, %%tid.y;"
    "  mad.lo.u32 %0, %0, a, b; mov.u32 a, %%ntid.x; mov.u32 b, %%tid.x; mad.lo.u32 %0, %0, a, b; "
    "}",
    "=r")
#undef ACCELSCOPE_SPECIAL_REGISTER

/// Stops the compiler from working out, before a loop, what the slow path derives from `value`.
ACCELSCOPE_INLINE u64 opaque(u64 value) {
  asm volatile("" : "+l"(value));
  return value;
}

ACCELSCOPE_INLINE u64 cycles() {
  u64 value;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(value)::"memory");
  return value;
}

ACCELSCOPE_INLINE void read_cycles_if_equal(u32 a, u32 b, u64& into) {
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %1, %2; @p mov.u64 %0, %%clock64; }"
               : "+l"(into)
               : "r"(a), "r"(b)
               : "memory");
}

ACCELSCOPE_INLINE u32 warps_in_block() { return (blockDim.x * blockDim.y * blockDim.z + 31) / 32; }

// Votes cover only lanes that are already together, so no lane ever waits for another.
ACCELSCOPE_INLINE u32 active() { return __activemask(); }
ACCELSCOPE_INLINE bool any(u32 lanes, bool value) { return __any_sync(lanes, value); }
ACCELSCOPE_INLINE u32 ballot(u32 lanes, bool value) { return __ballot_sync(lanes, value); }
template <class T>
ACCELSCOPE_INLINE T broadcast(u32 lanes, T value, u32 from) {
  return __shfl_sync(lanes, value, static_cast<int>(from));
}
ACCELSCOPE_INLINE void sync(u32 lanes) { __syncwarp(lanes); }
ACCELSCOPE_INLINE u32 count(u32 lanes) { return __popc(lanes); }
ACCELSCOPE_INLINE u32 lowest(u32 lanes) { return __ffs(static_cast<int>(lanes)) - 1; }
ACCELSCOPE_INLINE u32 leading_zeros(u32 value) { return __clz(static_cast<int>(value)); }
ACCELSCOPE_INLINE u32 least(u32 a, u32 b) { return min(a, b); }
ACCELSCOPE_INLINE void nap() { __nanosleep(500); }

ACCELSCOPE_INLINE u64 bits_of(double number) { return __double_as_longlong(number); }

/// How to join a time and a tag. Held in a register, it spares each event an instruction.
/// Only the low 16 bits count.
constexpr u32 kStampPattern = 0x6540;
ACCELSCOPE_INLINE u64 stamp(u64 time, u32 tag, u32 pattern = kStampPattern) {
  u32 high;
  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(high)
      : "r"(static_cast<u32>(time >> 32)), "r"(tag), "r"(pattern));
  return u64{high} << 32 | static_cast<u32>(time);
}

// These take the high half of a record.
ACCELSCOPE_INLINE u32 id_in(u32 high) { return __byte_perm(high, 0, 0x4421); }
ACCELSCOPE_INLINE u32 with_id(u32 high, u32 id) { return __byte_perm(high, id, 0x3540); }
ACCELSCOPE_INLINE u32 with_top_bit_of(u32 high, u32 other) {
  asm("lop3.b32 %0, %0, %1, 0x80000000, 0xD8;" : "+r"(high) : "r"(other));
  return high;
}

/// Predicated: a branch would cost more than all the rest of an event.
ACCELSCOPE_INLINE void stage_if(bool wanted, u64 at, u64 word) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.u64 [%1], %2; }" ::"r"(
                   static_cast<u32>(wanted)),
               "l"(at), "l"(word)
               : "memory");
}
/// Staging never crosses 4 GiB, so the high word stays as it is.
ACCELSCOPE_INLINE u64 advance_if(bool wanted, u64 address, u32 bytes) {
  asm("{ .reg .pred p; .reg .b32 low, high; setp.ne.u32 p, %1, 0; mov.b64 {low, high}, %0;"
      "  @p add.u32 low, low, %2; mov.b64 %0, {low, high}; }"
      : "+l"(address)
      : "r"(static_cast<u32>(wanted)), "r"(bytes));
  return address;
}
ACCELSCOPE_INLINE u32 low_bit_if(bool wanted, u32 value) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p and.b32 %0, %0, 1; }"
      : "+r"(value)
      : "r"(static_cast<u32>(wanted)));
  return value;
}
ACCELSCOPE_INLINE u32 plus_if(bool wanted, u32 value, u32 amount) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
      : "+r"(value)
      : "r"(static_cast<u32>(wanted)), "r"(amount));
  return value;
}
ACCELSCOPE_INLINE u64 scratch(protocol::Control* control) {
  return reinterpret_cast<u64>(control->scratch);
}
ACCELSCOPE_INLINE void add_if(bool wanted, double* at, double amount) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p red.global.add.f64 [%1], %2; }" ::"r"(
                   static_cast<u32>(wanted)),
               "l"(at), "d"(amount)
               : "memory");
}

// Every access is written out, in order. Left to itself, the compiler holds values and addresses
// in registers that the kernel needs.
#define ACCELSCOPE_ACCESS(load_name, store_name, order, type, suffix, constraint)       \
  ACCELSCOPE_INLINE type load_name(const type* at) {                                    \
    type value;                                                                         \
    asm volatile("ld" order ".global." suffix " %0, [%1];"                              \
                 : "=" constraint(value)                                                \
                 : "l"(at)                                                              \
                 : "memory");                                                           \
    return value;                                                                       \
  }                                                                                     \
  ACCELSCOPE_INLINE void store_name(type* at, type value) {                             \
    asm volatile("st" order ".global." suffix " [%0], %1;" ::"l"(at), constraint(value) \
                 : "memory");                                                           \
  }
// For what this warp owns or nobody changes.
ACCELSCOPE_ACCESS(load, store, ACCELSCOPE_OWN_ORDER, u32, "u32", "r")
ACCELSCOPE_ACCESS(load, store, ACCELSCOPE_OWN_ORDER, u64, "u64", "l")
// For what the host or other warps read and write meanwhile.
ACCELSCOPE_ACCESS(load_shared, store_shared, ".relaxed.sys", u32, "u32", "r")
ACCELSCOPE_ACCESS(load_shared, store_shared, ".relaxed.sys", u64, "u64", "l")
#undef ACCELSCOPE_ACCESS

template <class T>
ACCELSCOPE_INLINE T* load(T* const* at) {
  return reinterpret_cast<T*>(load(reinterpret_cast<const u64*>(at)));
}

/// May be stale, so an atomic must confirm what matters.
ACCELSCOPE_INLINE u32 peek(const u32* at) { return load(at); }

ACCELSCOPE_INLINE u32 peek_if(bool wanted, const u32* at, u32 otherwise = 0) {
  u32 value = otherwise;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld" ACCELSCOPE_OWN_ORDER
               ".global.u32 %0, [%2]; }"
               : "+r"(value)
               : "r"(static_cast<u32>(wanted)), "l"(at));
  return value;
}

ACCELSCOPE_INLINE u32 high_half_if(bool wanted, const u64* at) {
  return peek_if(wanted, reinterpret_cast<const u32*>(at) + 1);
}
ACCELSCOPE_INLINE void store_high_half_if(bool wanted, u64* at, u32 high) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.u32 [%1+4], %2; }" ::"r"(
                   static_cast<u32>(wanted)),
               "l"(at), "r"(high)
               : "memory");
}

/// Two records, as halves.
struct Pair {
  u32 low[2];
  u32 high[2];
};
ACCELSCOPE_INLINE Pair load_pair(const u64* at) {
  Pair pair;
  asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(pair.low[0]), "=r"(pair.high[0]), "=r"(pair.low[1]), "=r"(pair.high[1])
               : "l"(at)
               : "memory");
  return pair;
}
ACCELSCOPE_INLINE void send_if(bool wanted, u64* at, u64 word) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.relaxed.sys.global.u64 [%1], %2; }" ::"r"(
          static_cast<u32>(wanted)),
      "l"(at), "l"(word)
      : "memory");
}
/// The two records may arrive apart, but each arrives whole.
ACCELSCOPE_INLINE void send_pair_if(bool wanted, u64* at, Pair pair) {
  asm volatile(
      "{ .reg .pred p; .reg .b64 a, b; setp.ne.u32 p, %0, 0; mov.b64 a, {%2, %3}; mov.b64 b, {%4, "
      "%5};"
      "  @p st.relaxed.sys.global.v2.u64 [%1], {a, b}; }" ::"r"(static_cast<u32>(wanted)),
      "l"(at), "r"(pair.low[0]), "r"(pair.high[0]), "r"(pair.low[1]), "r"(pair.high[1])
      : "memory");
}

ACCELSCOPE_INLINE void forward_pair(const u64* from, u64* to) {
  asm volatile(
      "{ .reg .b64 a, b; ld.relaxed.sys.global.v2.u64 {a, b}, [%0];"
      "  st.relaxed.sys.global.v2.u64 [%1], {a, b}; }" ::"l"(from),
      "l"(to)
      : "memory");
}

ACCELSCOPE_INLINE void publish(u32* at, u32 value) {
  __threadfence_system();
  store_shared(at, value);
}

ACCELSCOPE_INLINE void fence() { __threadfence(); }
ACCELSCOPE_INLINE void unlock(u64* at, u64 value) { store_shared(at, value); }

// Both return the old value.
ACCELSCOPE_INLINE u64 set_bits_if(bool wanted, u64* at, u64 bits) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p atom.global.or.b64 %0, [%2], %0; }"
               : "+l"(bits)
               : "r"(static_cast<u32>(wanted)), "l"(at)
               : "memory");
  return bits;
}
ACCELSCOPE_INLINE u32 swap_if(bool wanted, u32* at, u32 expected, u32 desired) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p atom.global.cas.b32 %0, [%2], %0, %3; }"
               : "+r"(expected)
               : "r"(static_cast<u32>(wanted)), "l"(at), "r"(desired)
               : "memory");
  return expected;
}

// A name is known by its offset in the module's 64 KiB of constant memory.
ACCELSCOPE_INLINE u32 locate_name(const void* text) {
  return static_cast<u32>(__cvta_generic_to_constant(text));
}
ACCELSCOPE_INLINE u32 hash_if_unresolved(u32 high) {
  u32 value = 0;
  asm("{ .reg .pred p; setp.lt.s32 p, %1, 0; @p ld.const.u32 %0, [%2]; }"
      : "+r"(value)
      : "r"(high), "l"(u64{id_in(high)}));
  return value;
}
ACCELSCOPE_INLINE void resolve(u32& high, u32 slot, u32 hash, u32 holder, u32& differences) {
  asm("{ .reg .pred p; setp.lt.s32 p, %0, 0; @p prmt.b32 %0, %0, %2, 0x3540; @p lop3.b32 %1, %1, "
      "%3, %4, 0xF6; }"
      : "+r"(high), "+r"(differences)
      : "r"(slot), "r"(hash), "r"(holder));
}
ACCELSCOPE_INLINE u32 name_word(u32 location, u32 index) {
  u32 value;
  asm volatile("ld.const.u32 %0, [%1];" : "=r"(value) : "l"(u64{location + index * 4}));
  return value;
}

}  // namespace warp
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
