#include "recording/session_core.hpp"

#include <unistd.h>

#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "recording/options.hpp"
#include "recording/producers/kernel/run_sink.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr auto kSweepPeriod = std::chrono::milliseconds(20);

// Lets one drain thread's regular flush carry the host's events to the file too.
class FlushesHostEvents final : public PacketSink {
 public:
  FlushesHostEvents(std::unique_ptr<PacketSink> inner, HostEvents& events)
      : inner_(std::move(inner)), events_(events) {}
  std::size_t consume(const Packet& packet) override { return inner_->consume(packet); }
  void flush() override {
    inner_->flush();
    events_.flush();
  }

 private:
  std::unique_ptr<PacketSink> inner_;
  HostEvents& events_;
};

}  // namespace

SessionCore::SessionCore(const SessionOptions& options, const Overrides& overrides)
    : process_(getpid()) {
  validate(options);
  target_ = lowercase(trim(options.device)) == "host" ? make_cpu_target()
                                                      : make_cuda_target(options.device);
  PoolShape shape = target_->pool_shape();
  shape.ring_words = options.ring_bytes / sizeof(u64);
  shape.bursts = options.bursts;
  if (overrides.shape) overrides.shape(shape);
  const RingPool& pool = target_->open(shape, settings_from(options));
  handle_ = {target_->control_address()};

  // Last of all that can fail, so that a wrong device does not cost the user an older trace.
  output_ = std::make_unique<Output>(options);
  host_events_ = std::make_unique<HostEvents>(*output_);
  source_ = output_->add_source(target_->describe());
  sync_clock();

  std::vector<std::unique_ptr<PacketSink>> sinks(drain_threads_for(options));
  for (auto& sink : sinks) {
    sink = std::make_unique<RunSink>(*output_, source_, target_->cycle_clock(),
                                     [&pool](u32 slot) { return pool.name(slot); });
    if (overrides.sink) sink = overrides.sink(std::move(sink));
  }
  sinks[0] = std::make_unique<FlushesHostEvents>(std::move(sinks[0]), *host_events_);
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

SessionCore::~SessionCore() {
  if (getpid() != process_) {
    // A forked child has none of the threads, and must leave its parent's file alone.
    std::ignore = std::make_tuple(sweeps_.release(), drain_.release(), host_events_.release(),
                                  output_.release(), target_.release());
    return;
  }
  try {
    close();
  } catch (const std::exception& error) {
    log::warn("closing the session: {}", error.what());
  }
}

Timeline SessionCore::timeline() {
  drain_->wake();
  return handle_;
}

Timeline SessionCore::launch(std::string_view name) {
  if (!recording_) return handle_;
  const std::uint64_t flow = output_->new_flow();
  host_events_->record(EventKind::launch, name, flow);
  return {timeline().handle | flow << kFlowShift};
}

void SessionCore::record_on_host(EventKind kind, std::string_view name) {
  // An end is kept while paused, since its begin may have been recorded.
  if (recording_ || kind == EventKind::end) host_events_->record(kind, name);
}

void SessionCore::require_open() const {
  if (closed_) fail(ErrorCode::bad_input, "the session is closed");
  if (getpid() != process_)
    fail(ErrorCode::bad_input, "the session belongs to the parent of this forked process");
}

void SessionCore::set_paused(bool paused) {
  const std::lock_guard lock(control_mutex_);
  require_open();
  target_->wait_for_producers();
  target_->set_recording(!paused);
  recording_ = !paused;
}

void SessionCore::sync_clock() {
  if (!output_->keeps_events()) return;
  if (const auto sync = target_->sync_clock()) output_->add_clock_sync(source_, *sync);
}

void SessionCore::flush() {
  const std::lock_guard lock(control_mutex_);
  require_open();
  target_->wait_for_producers();
  target_->sweep();
  sync_clock();
  drain_->flush();
}

void SessionCore::stop_producers() {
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

SessionStats SessionCore::close() {
  const std::lock_guard lock(control_mutex_);
  if (closed_ || getpid() != process_) return stats();
  closed_ = true;
  sweeps_.reset();

  std::exception_ptr failure;
  try {
    stop_producers();
  } catch (const Error& error) {
    failure = std::current_exception();
    output_->mark_incomplete(fmt::format("events still on the device were lost: {}", error.what()));
  }
  recording_ = false;
  host_events_->close();
  drain_->close();
  target_.reset();
  if (drain_->skipped_data())
    output_->warn("some events were skipped because a tool replayed a kernel");
  if (!failure) failure = drain_->failure();
  output_->finish(source_, unreported_drops_ + drain_->events_refused());
  if (failure) std::rethrow_exception(failure);
  return stats();
}

void SessionCore::save(const std::filesystem::path& path) {
  drain_->flush();
  output_->save(path);
}

SessionStats SessionCore::stats() const {
  SessionStats stats = drain_->stats();
  stats.dropped += unreported_drops_;
  return output_->with_file(stats);
}

}  // namespace accelscope::recording
