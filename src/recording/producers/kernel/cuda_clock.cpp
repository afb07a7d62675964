#include "recording/producers/kernel/cuda_clock.hpp"

#include "recording/own_streams.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope::recording {
namespace {

constexpr std::uint64_t kRounds = 16;
constexpr std::uint64_t kStop = ~std::uint64_t{0};
constexpr std::int64_t kPatienceNs = 20'000'000;

// It answers each question with the time. It ends by itself after 10 ms, since a profiler may hold
// the launching thread until it does.
constexpr const char* kKernel = R"(
.version 6.3
.target sm_70
.address_size 64
.visible .entry accelscope_clock(.param .u64 mailbox) {
  .reg .pred done;
  .reg .u64 box, question, answered, now, start;
  ld.param.u64 box, [mailbox];
  mov.u64 answered, 0;
  mov.u64 start, %globaltimer;
poll:
  ld.relaxed.sys.global.u64 question, [box];
  setp.eq.u64 done, question, 0xFFFFFFFFFFFFFFFF;
  @done ret;
  mov.u64 now, %globaltimer;
  setp.eq.u64 done, question, answered;
  @done bra idle;
  st.relaxed.sys.global.u64 [box+72], now;
  st.release.sys.global.u64 [box+64], question;
  mov.u64 answered, question;
idle:
  sub.u64 now, now, start;
  setp.gt.u64 done, now, 10000000;
  @!done bra poll;
  ret;
})";

}  // namespace

CudaClock::CudaClock(Mailbox* mailbox)
    : mailbox_(mailbox), stream_(make_own_stream()), kernel_(kKernel) {}

trace::ClockSync CudaClock::read() {
  *mailbox_ = {.question = 1};
  const std::int64_t launched = host_time_ns();
  cuda::check(kernel_.launch(stream_, kClockKernel, 1, 1, mailbox_), "reading the GPU's clock");

  // The quickest round trip bounds the error best.
  std::optional<trace::ClockSync> best;
  const auto consider = [&](std::int64_t asked) {
    const std::int64_t error = (host_time_ns() - asked) / 2;
    if (best && best->error_ns <= error) return;
    best = {static_cast<std::int64_t>(mailbox_->timer_ns), asked + error, error};
  };
  const auto is_answered = [&](std::uint64_t round) {
    return __atomic_load_n(&mailbox_->answer, __ATOMIC_ACQUIRE) == round;
  };
  for (std::uint64_t round = 1; round <= kRounds; ++round) {
    const std::int64_t asked = host_time_ns();
    __atomic_store_n(&mailbox_->question, round, __ATOMIC_RELEASE);
    while (!is_answered(round) && host_time_ns() - asked < kPatienceNs) {
    }
    if (!is_answered(round)) break;
    consider(round == 1 ? launched : asked);
  }
  if (best) __atomic_store_n(&mailbox_->question, kStop, __ATOMIC_RELEASE);
  cuda::check(cuda::driver().cuStreamSynchronize(stream_), "reading the GPU's clock");
  consider(launched);
  return *best;
}

}  // namespace accelscope::recording
