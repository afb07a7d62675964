#include "recording/producers/kernel/kernel_events.hpp"

#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "recording/options.hpp"
#include "recording/producers/kernel/run_sink.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr auto kSweepPeriod = std::chrono::milliseconds(20);

}  // namespace

KernelEvents::KernelEvents(Output& output, std::unique_ptr<Target> target,
                           const SessionOptions& options, const Overrides& overrides)
    : output_(&output), target_(std::move(target)) {
  PoolShape shape = target_->pool_shape();
  shape.ring_words = options.ring_bytes / sizeof(u64);
  shape.bursts = options.bursts;
  if (overrides.shape) overrides.shape(shape);
  const RingPool& pool = target_->open(shape, settings_from(options));
  handle_ = {target_->control_address()};

  source_ = output_->add_source(target_->describe());
  sync_clock();

  std::vector<std::unique_ptr<PacketSink>> sinks(drain_threads_for(options));
  for (auto& sink : sinks) {
    sink = std::make_unique<RunSink>(*output_, source_, target_->cycle_clock(),
                                     [&pool](u32 slot) { return pool.name(slot); });
    if (overrides.sink) sink = overrides.sink(std::move(sink));
  }
  drain_ = std::make_unique<Drain>(pool, std::move(sinks));
  if (options.bursts) {
    sweeps_ = std::make_unique<Periodic>(kSweepPeriod, [this] {
      try {
        target_->sweep();
        return true;
      } catch (const Error&) {
        return false;  // A fault stays, so closing will report it.
      }
    });
  }
}

Timeline KernelEvents::timeline() {
  drain_->wake();
  return handle_;
}

void KernelEvents::set_paused(bool paused) {
  target_->wait_for_producers();
  target_->set_recording(!paused);
}

void KernelEvents::sync_clock() {
  if (!output_->keeps_events()) return;
  if (const auto sync = target_->sync_clock()) output_->add_clock_sync(source_, *sync);
}

void KernelEvents::flush() {
  target_->wait_for_producers();
  target_->sweep();
  sync_clock();
  drain_->flush();
}

void KernelEvents::stop_producers() {
  target_->wait_for_producers();
  target_->set_recording(false);
  target_->wait_for_producers();  // For launches that other threads made meanwhile.
  target_->sweep();
  sync_clock();
  const Control control = target_->read_control();
  unreported_drops_ = static_cast<std::uint64_t>(control.dropped);
  if (control.refused_version != 0) {
    output_->warn(fmt::format(
        "a kernel built with recorder version {} recorded nothing; rebuild it with version {}",
        control.refused_version, kVersion));
  }
}

void KernelEvents::close() {
  sweeps_.reset();

  std::exception_ptr failure;
  try {
    stop_producers();
  } catch (const Error& error) {
    failure = std::current_exception();
    output_->mark_incomplete(fmt::format("events still on the device were lost: {}", error.what()));
  }
  drain_->close();
  target_.reset();
  if (drain_->skipped_data())
    output_->warn("some events were skipped because a tool replayed a kernel");
  if (!failure) failure = drain_->failure();
  output_->add_dropped(source_, unreported_drops_ + drain_->events_refused());
  if (failure) std::rethrow_exception(failure);
}

SessionStats KernelEvents::stats() const {
  SessionStats stats = drain_->stats();
  stats.dropped += unreported_drops_;
  return stats;
}

}  // namespace accelscope::recording
