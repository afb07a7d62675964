#pragma once

// The recorder as pieces of PTX, for kernels that come as PTX: Triton's, and twins. Each entry here
// is one piece, which src/ptx/weaver.cpp pastes. They pass their state in named registers.

#define ACCELSCOPE_INLINE_SLOW_PATH 1
#include "log.hpp"

namespace {
using namespace accelscope;
using namespace accelscope::recorder_detail;

#define ACCELSCOPE_REGISTER(type, name, suffix, constraint)                           \
  ACCELSCOPE_INLINE type get_##name() {                                               \
    type value;                                                                       \
    asm volatile("mov." suffix " %0, accelscope_" #name ";" : "=" constraint(value)); \
    return value;                                                                     \
  }                                                                                   \
  [[maybe_unused]] ACCELSCOPE_INLINE void set_##name(type value) {                    \
    asm volatile("mov." suffix " accelscope_" #name ", %0;" ::constraint(value));     \
  }
ACCELSCOPE_REGISTER(u64, handle, "b64", "l")
ACCELSCOPE_REGISTER(u32, low, "b32", "r")
ACCELSCOPE_REGISTER(u32, high, "b32", "r")
ACCELSCOPE_REGISTER(u32, limit, "b32", "r")
ACCELSCOPE_REGISTER(u32, state, "b32", "r")
// These only carry a value into a piece, or to the next.
ACCELSCOPE_REGISTER(u64, now, "b64", "l")
ACCELSCOPE_REGISTER(u32, tag, "b32", "r")
ACCELSCOPE_REGISTER(u64, value, "b64", "l")
ACCELSCOPE_REGISTER(u32, lanes, "b32", "r")
#undef ACCELSCOPE_REGISTER

/// Whether this lane records: it is lane 0 of a chosen warp.
ACCELSCOPE_INLINE bool is_mine() {
  u32 value;
  asm volatile("selp.u32 %0, 1, 0, accelscope_mine;" : "=r"(value));
  return value != 0;
}

ACCELSCOPE_INLINE Log get_log() { return {get_low(), get_high(), get_limit(), get_state()}; }
ACCELSCOPE_INLINE void set_log(const Log& log) {
  set_low(log.low);
  set_high(log.high);
  set_limit(log.limit);
  set_state(log.state);
}

ACCELSCOPE_INLINE void append(Entry entry) {
  Log log = get_log();
  log.append_if(is_mine(), get_now(), entry);
  set_low(log.low);
  if (entry.is_extended) set_limit(log.limit);
}

}  // namespace

/// `tag` is the hash of the kernel's list of names, and `value` its address.
extern "C" __global__ void open_track() {
  const u64 handle = get_handle();
  const u32 hash = get_tag();
  const u32 lanes = get_lanes();
  Log log;
  bool mine = false;
  if (handle != 0) {
    const u32 doubt = doubt_about(true, handle, hash);
    const bool leads = warp::lane() == 0;
    mine = recorder_detail::open_track(handle, log, leads, hash % kNameBuckets, doubt) && leads;
    const Lead lead{lanes, mine};
    if (ACCELSCOPE_UNLIKELY(lead.decides(log.limit == 0))) {
      Board* board = board_of(handle);
      const u32 list = slot_of(board, hash, reinterpret_cast<const u32*>(get_value()), lead);
      take_spare(board, log, lead, kSpareLogs);
      if (mine && log.index() != kNoLog)
        warp::store(reinterpret_cast<u32*>(board->logs + log.index()) + 1, list);
    }
  }
  set_log(log);
  // By way of a vote, or ptxas would keep it in a register as well as a predicate.
  asm volatile(
      "setp.ne.u32 accelscope_mine, %0, 0;"
      "vote.sync.any.pred accelscope_mine, accelscope_mine, accelscope_lanes;"
      "setp.eq.and.u32 accelscope_mine, %1, 0, accelscope_mine;"
      "setp.eq.and.u32 accelscope_lacks_room, %2, 0, accelscope_mine;" ::"r"(
          static_cast<u32>(mine)),
      "r"(warp::lane()), "r"(log.limit));
}

extern "C" __global__ void read_clock() { set_now(warp::cycles()); }

/// After an append, for the next event: by then the answer is ready.
extern "C" __global__ void test_room() {
  asm volatile("setp.ne.and.u32 accelscope_lacks_room, %0, 0, accelscope_mine;" ::"r"(
      static_cast<u32>(get_log().needs_room(get_now(), 0))));
}

extern "C" __global__ void make_room() {
  const u64 handle = get_handle();
  const Lead lead{get_lanes(), is_mine()};
  Log log = get_log();
  interrupt_segment(board_of(handle), log, lead);
  resume_segment(handle, log, lead);
  set_log(log);
}

extern "C" __global__ void append_plain() { append({get_tag(), 0, false}); }
extern "C" __global__ void append_value() {
  append(with_value({get_tag(), 0, false}, get_value()));
}

extern "C" __global__ void close_track() {
  Log log = get_log();
  if (is_mine()) recorder_detail::close_track(get_handle(), log);
}
