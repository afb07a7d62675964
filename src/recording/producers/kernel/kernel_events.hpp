#pragma once

#include "recording/output.hpp"
#include "recording/periodic.hpp"
#include "recording/producer.hpp"
#include "recording/producers/kernel/drain.hpp"
#include "recording/producers/kernel/target.hpp"

namespace accelscope::recording {

/// What only our own tests and benchmarks choose.
struct Overrides {
  /// Wraps or replaces the sink of each drain thread.
  std::function<std::unique_ptr<PacketSink>(std::unique_ptr<PacketSink>)> sink;
  std::function<void(PoolShape&)> shape;
};

/// The events of CUDA kernels, or of CPU threads.
class KernelEvents final : public Producer {
 public:
  KernelEvents(Output& output, std::unique_ptr<Target> target, const SessionOptions& options,
               const Overrides& overrides);

  [[nodiscard]] Timeline timeline();

  void set_paused(bool paused) override;
  void flush() override;
  void close() override;
  void catch_up() override { drain_->flush(); }
  [[nodiscard]] SessionStats stats() const override;

 private:
  void sync_clock();
  void stop_producers();

  Output* output_;
  std::unique_ptr<Target> target_;
  std::unique_ptr<Drain> drain_;
  std::unique_ptr<Periodic> sweeps_;  // Not a drain thread: it calls the driver.
  std::uint32_t source_ = 0;
  Timeline handle_;
  std::atomic<std::uint64_t> unreported_drops_ = 0;
};

}  // namespace accelscope::recording
