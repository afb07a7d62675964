#include <sys/mman.h>

#include <deque>
#include <mutex>

#include "accelscope/detail/ring.hpp"
#include "core/fail.hpp"
#include "recording/producers/kernel/target.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

Control& immortal_control() {
  static auto* const controls = new std::deque<Control>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return controls->emplace_back();
}

void* map_zeros(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    fail(ErrorCode::unavailable, "no memory for the rings: {}", errno_text());
  return memory;
}

class CpuTarget final : public Target {
 public:
  // A thread may still hold a Recorder. So the memory stays mapped, without the pages of the
  // rings, and that thread is told not to wait for room.
  ~CpuTarget() override {
    if (!pool_) return;
    set_recording(false);
    __atomic_store_n(&control_.gave_up_at, __atomic_load_n(pool_->heartbeat(), __ATOMIC_RELAXED),
                     __ATOMIC_RELAXED);
    madvise(pool_->slots(0), pool_->shape().slot_bytes(), MADV_DONTNEED);
    if (twins_ != nullptr) madvise(twins_, pool_->shape().slot_bytes(), MADV_DONTNEED);
  }

  [[nodiscard]] trace::Source describe() const override {
    return {.name = "CPU threads", .clock = "CLOCK_MONOTONIC", .simulated = true};
  }
  [[nodiscard]] CycleClock cycle_clock() const override { return {1, 1.0}; }
  [[nodiscard]] PoolShape pool_shape() const override {
    return {.sm_count = 32, .warps_per_sm = 2, .spare_rings = 56, .lent_rings = 8};
  }

  const RingPool& open(const PoolShape& shape, const Control& settings) override {
    void* memory = map_zeros((shape.rings() + 1) * sizeof(Staging) + kNameSlots * sizeof(u32));
    Staging* staging = first_staging_in(reinterpret_cast<u64>(memory));
    if (shape.bursts) twins_ = static_cast<u64*>(map_zeros(shape.slot_bytes()));
    pool_.emplace(shape, map_zeros(RingPool::bytes_for(shape)));
    for (u32 ring = 0; ring < shape.rings(); ++ring)
      staging[ring].ring = pool_->initial_state(ring, twins_);
    control_ = control_for(settings, *pool_);
    control_.staging = staging;
    control_.name_hashes = reinterpret_cast<u32*>(staging + shape.rings());
    return *pool_;
  }
  [[nodiscard]] u64 control_address() const override { return reinterpret_cast<u64>(&control_); }

  void set_recording(bool on) override {
    __atomic_store_n(&control_.recording, on ? kVersion : 0, __ATOMIC_RELEASE);
  }

  // Threads are the program's to join.
  void wait_for_producers() override {}

  void sweep() override {
    const std::lock_guard lock(sweep_mutex_);
    for (u32 ring = 0; twins_ != nullptr && ring < pool_->shape().rings(); ++ring) {
      Staging* staging = control_.staging + ring;
      if (!detail::try_claim(staging, detail::Team::present())) continue;
      detail::forward_burst(staging);
      warp::store_shared(staging->ring.head_hint, staging->ring.cursors.head);
      detail::commit_packet(staging, 0, true);
    }
  }

  Control read_control() override {
    Control seen{};
    seen.refused_version = __atomic_load_n(&control_.refused_version, __ATOMIC_RELAXED);
    __atomic_load(&control_.dropped, &seen.dropped, __ATOMIC_RELAXED);
    return seen;
  }

  std::optional<trace::ClockSync> sync_clock() override { return std::nullopt; }

 private:
  Control& control_ = immortal_control();
  std::optional<RingPool> pool_;
  u64* twins_ = nullptr;
  std::mutex sweep_mutex_;
};

}  // namespace

std::unique_ptr<Target> make_cpu_target() { return std::make_unique<CpuTarget>(); }

}  // namespace accelscope::recording
