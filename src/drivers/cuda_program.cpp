#include "drivers/cuda_program.hpp"

#include "core/fail.hpp"

namespace accelscope::cuda {
namespace {

class TimingEvent {
 public:
  TimingEvent() { check(driver().cuEventCreate(&event_, 0), "creating a CUDA event"); }
  TimingEvent(const TimingEvent&) = delete;
  TimingEvent& operator=(const TimingEvent&) = delete;
  ~TimingEvent() { driver().cuEventDestroy_v2(event_); }
  operator Event() const { return event_; }

 private:
  Event event_ = nullptr;
};

const char* required(std::string_view image) {
  if (image.empty()) {
    fail(ErrorCode::unsupported,
         "this build has no CUDA kernels; install the CUDA toolkit and build again");
  }
  return image.data();
}

}  // namespace

Program::Program(int ordinal, std::string_view image)
    : context_(ordinal), guard_(context_), kernels_(required(image)) {}

void synchronize() { check(driver().cuCtxSynchronize(), "waiting for the GPU"); }

double time_seconds(const std::function<void()>& enqueue) {
  const TimingEvent start;
  const TimingEvent stop;
  check(driver().cuEventRecord(start, nullptr), "timing");
  enqueue();
  check(driver().cuEventRecord(stop, nullptr), "timing");
  check(driver().cuEventSynchronize(stop), "waiting for the GPU");
  float milliseconds = 0;
  check(driver().cuEventElapsedTime(&milliseconds, start, stop), "timing");
  return milliseconds / 1e3;
}

}  // namespace accelscope::cuda
