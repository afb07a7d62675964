// Records events inside an OpenCL C kernel. OpenClSession::prepare puts it before your source.
//
//   kernel void work(global float* data, ACCELSCOPE_TIMELINE) {
//     ACCELSCOPE_OPEN(recorder);
//     accelscope_begin(&recorder, ACCELSCOPE_NAME("step"));
//     accelscope_end(&recorder, ACCELSCOPE_NAME("step"));
//   }
//
// The recorder closes at each `return`, and at the end of its block. A macro that returns must call
// accelscope_close itself.
// Every 32nd work-item of a work-group records, as one warp.

#if defined(__NV_CL_C_VERSION)
#define ACCELSCOPE_CLOCK 1
ulong accelscope_clock(void) {
  ulong now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
#elif defined(cl_khr_kernel_clock) && defined(__opencl_c_kernel_clock_scope_device)
#define ACCELSCOPE_CLOCK 2
#define accelscope_clock clock_read_device
#elif defined(__AMDGCN__) && !defined(__GFX11__) && !defined(__GFX12__)
#define ACCELSCOPE_CLOCK 3
#define accelscope_clock __builtin_amdgcn_s_memrealtime
#elif defined(__AMDGCN__)
#define ACCELSCOPE_CLOCK 3
// From gfx11 on, the same counter is read by the message MSG_RTN_GET_REALTIME.
#define accelscope_clock() __builtin_amdgcn_s_sendmsg_rtnl(0x83)
#elif defined(__x86_64__)
#define ACCELSCOPE_CLOCK 4
// By LLVM's own name: the builtin has the wrong width in OpenCL C.
ulong accelscope_clock(void) __asm("llvm.readcyclecounter");
#else
#define ACCELSCOPE_CLOCK 0
#define accelscope_clock() 0UL
#endif

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_all_devices)
#define ACCELSCOPE_FENCE() \
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_all_svm_devices)
#else
#define ACCELSCOPE_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

// src/recording/producers/kernel/opencl/ring.hpp has the same layout.
#define ACCELSCOPE_RECORDS 27

typedef struct {
  uint ticket;  // One more than the packet's number, written last.
  uint words;
  uint warp_and_last;
  uint dropped;
  ulong launch;
  ulong block;
  ulong start;
  ulong records[ACCELSCOPE_RECORDS];
} AccelscopePacket;

typedef struct {
  uint head;
  uint dropped_low;
  uint dropped_high;
  uint gave_up_at;  // One more than the tail when a wait timed out.
  uint unused[12];
  uint tail;
  uint capacity;  // A power of two.
  uint warp_mask;
  uint block_stride;
  ulong first_block;
  ulong block_count;
  ulong timeout;  // In clock ticks.
  ulong batch;
  ulong unused_too[18];
  AccelscopePacket packets[1];
} AccelscopeRing;

typedef struct {
  volatile __global AccelscopeRing* ring;  // Null if this work-item does not record.
  AccelscopePacket packet;
  uint events;
  uint batch;
} AccelscopeRecorder;

#ifndef ACCELSCOPE_DISABLE
#define ACCELSCOPE_ENABLED 1
#else
#define ACCELSCOPE_ENABLED 0
#endif

#define ACCELSCOPE_TIMELINE __global AccelscopeRing *accelscope_ring, ulong accelscope_launch
#define ACCELSCOPE_OPEN(name) \
  AccelscopeRecorder name;    \
  accelscope_open(&name, accelscope_ring, accelscope_launch)

void accelscope_open(AccelscopeRecorder* recorder, __global AccelscopeRing* ring, ulong launch) {
  const uint item =
      (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  const ulong block =
      ((ulong)get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
      get_group_id(0);
  recorder->ring = 0;
  if (!ACCELSCOPE_ENABLED || ring == 0 || item % 32 != 0) return;
  const ulong offset = block - ring->first_block;
  if (offset >= ring->block_count || offset % ring->block_stride != 0 ||
      (ring->warp_mask >> item / 32 % 32 & 1) == 0) {
    return;
  }
  recorder->ring = ring;
  recorder->batch = ring->batch;
  recorder->events = 0;
  recorder->packet.words = 0;
  recorder->packet.dropped = 0;
  recorder->packet.warp_and_last = item / 32 * 2;
  recorder->packet.launch = launch;
  recorder->packet.block = block;
}

// Takes the next slot, waiting for the host alone. False if the packet must be dropped.
bool accelscope_take_slot(volatile __global AccelscopeRing* ring, uint* number) {
  ulong since = accelscope_clock();
  for (uint seen = ring->tail;;) {
    const uint tail = ring->tail;
    ACCELSCOPE_FENCE();
    *number = ring->head;
    if (*number - tail < ring->capacity) {
      if (atomic_cmpxchg(&ring->head, *number, *number + 1) == *number) return true;
    } else if (tail != seen) {
      seen = tail;
      since = accelscope_clock();
    } else if (ring->timeout == 0 || ring->gave_up_at == tail + 1) {
      return false;
    } else if (accelscope_clock() - since > ring->timeout) {
      ring->gave_up_at = tail + 1;
    }
  }
}

void accelscope_count_dropped(volatile __global AccelscopeRing* ring, uint count) {
  if (atomic_add(&ring->dropped_low, count) > ~count) atomic_inc(&ring->dropped_high);
}

void accelscope_flush(AccelscopeRecorder* recorder) {
  volatile __global AccelscopeRing* ring = recorder->ring;
  AccelscopePacket* packet = &recorder->packet;
  if (ring == 0 || packet->words == 0) return;
  uint number;
  if (accelscope_take_slot(ring, &number)) {
    volatile __global AccelscopePacket* slot = ring->packets + (number & (ring->capacity - 1));
    slot->words = packet->words;
    slot->warp_and_last = packet->warp_and_last;
    slot->dropped = packet->dropped;
    slot->launch = packet->launch;
    slot->block = packet->block;
    slot->start = packet->start;
    for (uint i = 0; i < packet->words; ++i) slot->records[i] = packet->records[i];
    ACCELSCOPE_FENCE();
    slot->ticket = number + 1;
    packet->dropped = 0;
  } else {
    // The total is kept apart, since this track may send no further packet.
    accelscope_count_dropped(ring, recorder->events);
    packet->dropped = add_sat(packet->dropped, recorder->events);
  }
  packet->words = recorder->events = 0;
}

// A name is an id with bit 31 set. Without it, the id is a number below 65,536.
void accelscope_event(AccelscopeRecorder* recorder, uint kind, uint id, bool has_value,
                      ulong value) {
  if (recorder->ring == 0) return;
  AccelscopePacket* packet = &recorder->packet;
  ulong now = accelscope_clock();
  const bool wide = id >> 31 == 0 && id > 0xFFFF;
  if (packet->words + 2 > ACCELSCOPE_RECORDS || (now - packet->start) >> 39 != 0) {
    accelscope_flush(recorder);
    if (kind != 1) now = accelscope_clock();
  }
  if (packet->words == 0) packet->start = now;
  if (wide && !has_value) value = id;
  // As in detail/protocol.hpp.
  const ulong tag = value >> 63 << 23 | (has_value || wide) << 22 | ((id >> 31) + 1) << 20 |
                    kind << 16 | (id & 0xFFFF);
  packet->records[packet->words++] = (now >> 32 << 24 | tag) << 32 | (uint)now;
  if (has_value || wide) packet->records[packet->words++] = value;
  ++recorder->events;
  if (recorder->batch == 0) accelscope_flush(recorder);
}

void accelscope_close(AccelscopeRecorder* recorder) {
  if (recorder->ring == 0) return;
  recorder->packet.warp_and_last |= 1;
  accelscope_flush(recorder);
  recorder->ring = 0;
}

#define accelscope_begin(recorder, id) accelscope_event(recorder, 0, id, false, 0)
#define accelscope_end(recorder, id) accelscope_event(recorder, 1, id, false, 0)
#define accelscope_instant(recorder, id) accelscope_event(recorder, 2, id, false, 0)
#define accelscope_async_begin(recorder, name, key) accelscope_event(recorder, 3, name, true, key)
#define accelscope_async_end(recorder, name, key) accelscope_event(recorder, 4, name, true, key)
#define accelscope_count(recorder, name, amount) \
  accelscope_event(recorder, 5, name, true, (long)(amount))
#define accelscope_gauge(recorder, name, level) \
  accelscope_event(recorder, 6, name, true, (long)(level))
#define accelscope_value(recorder, name, number) \
  accelscope_event(recorder, 7, name, true, (long)(number))
#define accelscope_role(recorder, name) accelscope_event(recorder, 12, name, false, 0)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define accelscope_float(recorder, name, number) \
  accelscope_event(recorder, 9, name, true, as_ulong((double)(number)))
#endif
