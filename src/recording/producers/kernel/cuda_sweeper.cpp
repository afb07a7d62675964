#include "recording/producers/kernel/cuda_sweeper.hpp"

#include <cstddef>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::recording {
namespace {
using protocol::RingState;

static_assert(protocol::kMaxRings * sizeof(protocol::u32) == 262144);
static_assert(protocol::kStagingBytes == 8192 && offsetof(RingState, slots) == 16 &&
              offsetof(RingState, head_hint) == 24 && offsetof(RingState, ring_words) == 32 &&
              offsetof(RingState, forwarded) == 44 && offsetof(RingState, host_slots) == 48);

// It takes a ring as a warp would, if that is free and has something to copy. Warps give rings up
// without a fence, so a word may still be of the last lap. Then the next sweep copies it again.
// It also brings the host's tail back, which spares the next warp that wait.
constexpr const char* kKernel = R"(
.version 6.3
.target sm_70
.address_size 64
.visible .entry accelscope_sweep(.param .u64 staging) {
  .reg .pred first, done, late;
  .reg .u32 ring, lane, head, high, from, count, mask, index, at, words, tail;
  .reg .u64 state, lock, twin, host, hint, offset, address, word;
  ld.param.u64 state, [staging];
  mov.u32 ring, %ctaid.x;
  mov.u32 lane, %tid.x;
  setp.eq.u32 first, lane, 0;
  mad.wide.u32 state, ring, 8192, state;

  mov.u64 lock, 0x8000000000000000;
  @!first bra claimed;
  ld.relaxed.gpu.global.u32 head, [state];
  ld.relaxed.gpu.global.u32 from, [state+44];
  setp.eq.u32 done, head, from;
  @!done atom.acquire.gpu.global.or.b64 lock, [state], 0x8000000000000000;
claimed:
  mov.b64 {head, high}, lock;
  shfl.sync.idx.b32 high, high, 0, 31, 0xFFFFFFFF;
  shfl.sync.idx.b32 head, head, 0, 31, 0xFFFFFFFF;
  setp.ge.u32 done, high, 0x80000000;
  @done ret;

  bar.warp.sync 0xFFFFFFFF;
  ld.relaxed.gpu.global.u32 from, [state+44];
  ld.global.u64 hint, [state+24];
  @first ld.relaxed.sys.global.u32 tail, [hint+262144];
  ld.global.u64 twin, [state+16];
  ld.global.u64 host, [state+48];
  ld.global.u32 words, [state+32];
  sub.u32 mask, words, 1;
  sub.u32 count, head, from;
  and.b32 count, count, 0x7FFFFFFF;
  mov.u32 index, lane;
  mov.pred late, 0;
copy:
  setp.ge.u32 done, index, count;
  @done bra copied;
  add.u32 at, from, index;
  and.b32 high, at, words;
  and.b32 at, at, mask;
  mul.wide.u32 offset, at, 8;
  add.u64 address, twin, offset;
  ld.relaxed.gpu.global.u64 word, [address];
  setp.ne.u32 done, high, 0;
  setp.ge.xor.s64 done, word, 0, done;
  or.pred late, late, done;
  add.u64 address, host, offset;
  st.relaxed.sys.global.u64 [address], word;
  add.u32 index, index, 32;
  bra copy;
copied:
  bar.warp.sync 0xFFFFFFFF;
  vote.sync.any.pred late, late, 0xFFFFFFFF;
  @!first ret;
  mov.b64 lock, {head, tail};
  @!late st.relaxed.sys.global.u32 [hint], head;
  @!late st.relaxed.gpu.global.u32 [state+44], head;
  st.release.sys.global.u64 [state], lock;
  ret;
})";

}  // namespace

CudaSweeper::CudaSweeper() : kernel_(kKernel) {}

void CudaSweeper::run(cuda::Address staging, unsigned rings, cuda::Stream stream) const {
  // Or waiting here would spoil a graph that another thread is capturing.
  int capture_mode = cuda::kRelaxedCapture;
  cuda::driver().cuThreadExchangeStreamCaptureMode(&capture_mode);
  const cuda::Result launched = kernel_.launch(stream, "accelscope_sweep", rings, 32, staging);
  const cuda::Result finished = cuda::driver().cuStreamSynchronize(stream);
  cuda::driver().cuThreadExchangeStreamCaptureMode(&capture_mode);
  cuda::check(launched != cuda::kSuccess ? launched : finished, "copying out bursts");
}

}  // namespace accelscope::recording
