#pragma once

// A CPU thread as a warp of one lane, so that the same ring protocol runs with no GPU.

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "protocol.hpp"

#define ACCELSCOPE_TARGET on_cpu
#define ACCELSCOPE_INLINE inline
#define ACCELSCOPE_INLINE_SLOW_PATH 0
#define ACCELSCOPE_SLOW_PATH inline
#define ACCELSCOPE_NAME_STORAGE static constexpr
#define ACCELSCOPE_UNROLL
#define ACCELSCOPE_NO_UNROLL

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {

/// What a CPU thread stands for. Set `this_thread_place()` before making a Recorder.
struct Place {
  unsigned long long launch = 0;
  unsigned long long block = 0;
  unsigned warp = 0;  ///< Below 32.
  unsigned sm = 0;
};

/// At first each thread is a block and an SM of its own.
inline Place& this_thread_place() {
  static std::atomic<unsigned> threads{0};
  thread_local Place place = [] {
    const unsigned serial = threads++;
    return Place{0, serial, 0, serial};
  }();
  return place;
}

namespace warp {
using protocol::u32;
using protocol::u64;

constexpr u32 kLanes = 1;
constexpr bool kHasReplays = false;

inline u32 lane() { return 0; }
inline u32 lanes_below() { return 0; }
inline u32 sm() { return this_thread_place().sm; }
inline u32 slot_in_sm() { return this_thread_place().warp; }
inline u64 grid() { return this_thread_place().launch; }
inline u64 block() { return this_thread_place().block; }
inline u32 thread_in_block() { return this_thread_place().warp % 32 * 32; }
inline u32 warps_in_block() { return 32; }
inline u64 nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
inline u64 opaque(u64 value) { return value; }
inline u64 cycles() { return nanoseconds(); }
inline void read_cycles_if_equal(u32 a, u32 b, u64& into) {
  if (a == b) into = cycles();
}

inline u32 active() { return 1; }
inline bool any(u32 /*lanes*/, bool value) { return value; }
inline u32 ballot(u32 /*lanes*/, bool value) { return value ? 1 : 0; }
template <class T>
T broadcast(u32 /*lanes*/, T value, u32 /*from*/) {
  return value;
}
inline void sync(u32 /*lanes*/) {}
inline u32 count(u32 lanes) { return lanes; }
inline u32 lowest(u32 /*lanes*/) { return 0; }
inline u32 leading_zeros(u32 value) { return __builtin_clz(value); }
inline u32 least(u32 a, u32 b) { return a < b ? a : b; }
inline void nap() { std::this_thread::sleep_for(std::chrono::microseconds(20)); }

inline u64 bits_of(double number) {
  u64 bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits;
}

constexpr u32 kStampPattern = 0;
inline u64 stamp(u64 time, u32 tag, u32 /*pattern*/ = 0) {
  return u64{tag} << protocol::kTagShift | (time & protocol::kCycleMask);
}

inline u32 id_in(u32 high) { return high >> 8 & protocol::kIdMask; }
inline u32 with_id(u32 high, u32 id) { return (high & ~(protocol::kIdMask << 8)) | id << 8; }
inline u32 with_top_bit_of(u32 high, u32 other) { return (high & ~0U >> 1) | (other & 1U << 31); }

// Staging is plain memory, so ThreadSanitizer sees any ring that has two owners.
inline void stage_if(bool wanted, u64 at, u64 word) {
  if (wanted) *reinterpret_cast<u64*>(at) = word;
}
inline u64 advance_if(bool wanted, u64 address, u32 bytes) {
  return address + (wanted ? static_cast<int>(bytes) : 0);
}
inline u32 low_bit_if(bool wanted, u32 value) { return wanted ? value & 1 : value; }
inline u32 plus_if(bool wanted, u32 value, u32 amount) { return value + (wanted ? amount : 0); }
inline u64 scratch(protocol::Control* /*shared*/) {
  thread_local u64 words[2];
  return reinterpret_cast<u64>(words);
}
inline void add_if(bool wanted, double* at, double amount) {
  if (!wanted) return;
  double seen = 0;
  double sum = amount;
  while (!__atomic_compare_exchange(at, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    sum = seen + amount;
  }
}

template <class T>
T load(const T* at) {
  return *at;
}
template <class T>
void store(T* at, T value) {
  *at = value;
}
template <class T>
T load_shared(const T* at) {
  return __atomic_load_n(at, __ATOMIC_ACQUIRE);
}
// Unordered, as on a GPU: only the lap bits tell the host what has arrived.
template <class T>
void store_shared(T* at, T value) {
  __atomic_store_n(at, value, __ATOMIC_RELAXED);
}
inline u32 peek(const u32* at) { return load_shared(at); }
inline u32 peek_if(bool wanted, const u32* at) { return wanted ? peek(at) : 0; }
inline u32 high_half_if(bool wanted, const u64* at) { return wanted ? *at >> 32 : 0; }
inline void store_high_half_if(bool wanted, u64* at, u32 high) {
  if (wanted) *at = u64{high} << 32 | static_cast<u32>(*at);
}
struct Pair {
  u32 low[2];
  u32 high[2];
};
inline Pair load_pair(const u64* at) {
  return {{static_cast<u32>(at[0]), static_cast<u32>(at[1])},
          {static_cast<u32>(at[0] >> 32), static_cast<u32>(at[1] >> 32)}};
}
inline void send_if(bool wanted, u64* at, u64 word) {
  if (wanted) store_shared(at, word);
}
inline void send_pair_if(bool wanted, u64* at, Pair pair) {
  for (const int k : {1, 0}) {
    if (wanted) store_shared(at + k, u64{pair.high[k]} << 32 | pair.low[k]);
  }
}
inline void forward_pair(const u64* from, u64* to) {
  for (const int k : {1, 0}) store_shared(to + k, load_shared(from + k));
}
inline void publish(u32* at, u32 value) { __atomic_store_n(at, value, __ATOMIC_RELEASE); }
// Unlocking releases, so there is nothing left for a fence to do.
inline void fence() {}
inline void unlock(u64* at, u64 value) { __atomic_store_n(at, value, __ATOMIC_RELEASE); }

inline u64 set_bits_if(bool wanted, u64* at, u64 bits) {
  return wanted ? __atomic_fetch_or(at, bits, __ATOMIC_ACQ_REL) : bits;
}
inline u32 swap_if(bool wanted, u32* at, u32 expected, u32 desired) {
  if (wanted)
    __atomic_compare_exchange_n(at, &expected, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return expected;
}

inline const void* located_names[protocol::kIdMask + 1];

/// Call once for each name.
inline u32 locate_name(const void* text) {
  static std::atomic<u32> located{0};
  const u32 location = located++ & protocol::kIdMask;
  located_names[location] = text;
  return location;
}
inline u32 name_word(u32 location, u32 index) {
  u32 word = 0;
  std::memcpy(&word, static_cast<const u32*>(located_names[location]) + index, sizeof word);
  return word;
}
inline u32 hash_if_unresolved(u32 high) { return high >> 31 != 0 ? name_word(id_in(high), 0) : 0; }
inline void resolve(u32& high, u32 slot, u32 hash, u32 holder, u32& differences) {
  if (high >> 31 == 0) return;
  high = with_id(high, slot);
  differences |= hash ^ holder;
}

}  // namespace warp
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
