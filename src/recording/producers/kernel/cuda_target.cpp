#include <cstddef>
#include <cstring>
#include <vector>

#include "core/fail.hpp"
#include "drivers/cuda.hpp"
#include "recording/cuda_device.hpp"
#include "recording/producers/kernel/cuda_clock.hpp"
#include "recording/producers/kernel/cuda_sweeper.hpp"
#include "recording/producers/kernel/target.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr unsigned kMappedAndPortable = 3;

class CudaTarget final : public Target {
 public:
  explicit CudaTarget(const std::string& selector)
      : device_(find_cuda_device(selector)), context_(new cuda::PrimaryContext(device_.ordinal)) {
    if (context_->attribute(cuda::kComputeCapabilityMajor) < 7) {
      fail(ErrorCode::unsupported, "{}: recording needs compute capability 7.0 or later",
           device_.name);
    }
  }

  // After a fault these calls fail, and the memory goes with the context.
  ~CudaTarget() override {
    cuda::Context previous = nullptr;
    if (api_.cuCtxPushCurrent_v2(context_->get()) != cuda::kSuccess) return;
    if (control_ != 0) api_.cuMemsetD8_v2(control_, 0, sizeof(u32));
    api_.cuCtxSynchronize();
    clock_.reset();
    sweeper_.reset();
    if (twins_ != 0) api_.cuMemFree_v2(twins_);
    if (stream_ != nullptr) api_.cuStreamDestroy_v2(stream_);
    if (device_memory_ != 0) api_.cuMemFree_v2(device_memory_);
    if (host_memory_ != nullptr) api_.cuMemFreeHost(host_memory_);
    api_.cuCtxPopCurrent_v2(&previous);
  }

  [[nodiscard]] trace::Source describe() const override {
    return {.name = device_.name,
            .clock = "SM cycle counter, anchored to the global timer",
            .device_json = device_.json,
            .sm_count = pool_shape().sm_count};
  }

  [[nodiscard]] CycleClock cycle_clock() const override {
    const bool fine_timer = context_->attribute(cuda::kComputeCapabilityMajor) >= 9;
    return {fine_timer ? 32 : 1024, 1e6 / context_->attribute(cuda::kClockRateKilohertz)};
  }

  [[nodiscard]] PoolShape pool_shape() const override {
    const auto sms = static_cast<u32>(context_->attribute(cuda::kMultiprocessorCount));
    const auto warps =
        static_cast<u32>(context_->attribute(cuda::kMaxThreadsPerMultiprocessor)) / 32;
    return {.sm_count = sms, .warps_per_sm = warps, .spare_rings = sms * 8, .lent_rings = sms * 4};
  }

  const RingPool& open(const PoolShape& shape, const Control& settings) override {
    const cuda::ContextGuard guard(*context_);
    cuda::check(api_.cuStreamCreate(&stream_, cuda::kStreamNonBlocking), "creating a stream");

    const std::size_t pool_bytes = RingPool::bytes_for(shape);
    cuda::check(api_.cuMemHostAlloc(&host_memory_, pool_bytes + sizeof(CudaClock::Mailbox),
                                    kMappedAndPortable),
                fmt::format("pinning {} bytes for the rings", pool_bytes));
    std::memset(host_memory_, 0, pool_bytes);
    pool_.emplace(shape, host_memory_);
    clock_.emplace(
        reinterpret_cast<CudaClock::Mailbox*>(static_cast<char*>(host_memory_) + pool_bytes),
        stream_);

    Control control = control_for(settings, *pool_);
    allocate_staging(control);
    cuda::check(api_.cuMemAlloc_v2(&control_, sizeof control), "allocating the control block");
    upload(control_, &control, sizeof control);
    return *pool_;
  }

  [[nodiscard]] u64 control_address() const override { return control_; }

  void set_recording(bool on) override {
    const cuda::ContextGuard guard(*context_);
    const u32 recording = on ? kVersion : 0;
    upload(control_ + offsetof(Control, recording), &recording, sizeof recording);
  }

  void wait_for_producers() override {
    const cuda::ContextGuard guard(*context_);
    cuda::check(api_.cuCtxSynchronize(), "waiting for the kernels");
  }

  void sweep() override {
    if (!sweeper_) return;
    const cuda::ContextGuard guard(*context_);
    sweeper_->run(staging_, pool_->shape().rings(), stream_);
  }

  Control read_control() override {
    const cuda::ContextGuard guard(*context_);
    Control control{};
    cuda::check(api_.cuMemcpyDtoHAsync_v2(&control, control_, sizeof control, stream_),
                "reading the drop count");
    cuda::check(api_.cuStreamSynchronize(stream_), "reading the drop count");
    return control;
  }

  std::optional<trace::ClockSync> sync_clock() override {
    const cuda::ContextGuard guard(*context_);
    return clock_->read();
  }

 private:
  void upload(cuda::Address to, const void* from, std::size_t bytes) {
    cuda::check(api_.cuMemcpyHtoDAsync_v2(to, from, bytes, stream_), "setting up the rings");
    cuda::check(api_.cuStreamSynchronize(stream_), "setting up the rings");
  }

  void allocate_staging(Control& control) {
    const u32 rings = pool_->shape().rings();
    const std::size_t bytes = (std::size_t{rings} + 1) * kStagingBytes + kNameSlots * sizeof(u32) +
                              kLaunchSlots * (sizeof(u64) + control.home_rings * sizeof(u32));
    cuda::check(api_.cuMemAlloc_v2(&device_memory_, bytes),
                fmt::format("allocating {} bytes for staging", bytes));
    cuda::check(api_.cuMemsetD8Async(device_memory_, 0, bytes, stream_), "setting up the rings");
    control.staging = first_staging_in(device_memory_);
    control.name_hashes = reinterpret_cast<u32*>(control.staging + rings);
    control.launches = reinterpret_cast<u64*>(control.name_hashes + kNameSlots);
    control.witnesses = reinterpret_cast<u32*>(control.launches + kLaunchSlots);

    staging_ = reinterpret_cast<cuda::Address>(control.staging);
    if (pool_->shape().bursts) {
      const std::size_t twin_bytes = pool_->shape().slot_bytes();
      cuda::check(api_.cuMemAlloc_v2(&twins_, twin_bytes),
                  fmt::format("allocating {} bytes for bursts", twin_bytes));
      cuda::check(api_.cuMemsetD8Async(twins_, 0, twin_bytes, stream_), "setting up the rings");
      sweeper_.emplace();
    }

    std::vector<RingState> states(rings);
    for (u32 ring = 0; ring < rings; ++ring)
      states[ring] = pool_->initial_state(ring, reinterpret_cast<u64*>(twins_));
    cuda::Copy2D copy;
    copy.from = {.kind = cuda::kHostMemory, .host = states.data(), .pitch = sizeof(RingState)};
    copy.to = {.kind = cuda::kDeviceMemory, .device = staging_, .pitch = kStagingBytes};
    copy.row_bytes = sizeof(RingState);
    copy.rows = rings;
    cuda::check(api_.cuMemcpy2DAsync_v2(&copy, stream_), "setting up the rings");
    cuda::check(api_.cuStreamSynchronize(stream_), "setting up the rings");
  }

  CudaDevice device_;
  const cuda::Driver& api_ = cuda::driver();
  const cuda::PrimaryContext* context_;  // Never released: the control block lives in it.
  cuda::Stream stream_ = nullptr;
  void* host_memory_ = nullptr;
  cuda::Address device_memory_ = 0;
  cuda::Address staging_ = 0;
  cuda::Address twins_ = 0;
  cuda::Address control_ = 0;
  std::optional<RingPool> pool_;
  std::optional<CudaClock> clock_;
  std::optional<CudaSweeper> sweeper_;
};

}  // namespace

std::unique_ptr<Target> make_cuda_target(const std::string& selector) {
  return std::make_unique<CudaTarget>(selector);
}

}  // namespace accelscope::recording
