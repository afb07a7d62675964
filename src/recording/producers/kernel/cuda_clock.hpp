#pragma once

#include "drivers/cuda_kernels.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::recording {

/// Reads a GPU's global timer against the host's clock. Its context must be current in each call.
class CudaClock {
 public:
  /// Mapped host memory that the clock may use.
  struct Mailbox {
    alignas(64) std::uint64_t question;
    alignas(64) std::uint64_t answer;
    std::uint64_t timer_ns;
  };

  explicit CudaClock(Mailbox* mailbox);
  CudaClock(const CudaClock&) = delete;
  CudaClock& operator=(const CudaClock&) = delete;
  ~CudaClock() { cuda::driver().cuStreamDestroy_v2(stream_); }

  [[nodiscard]] trace::ClockSync read();

 private:
  Mailbox* mailbox_;
  cuda::Stream stream_ = nullptr;
  cuda::Kernels kernel_;
};

}  // namespace accelscope::recording
