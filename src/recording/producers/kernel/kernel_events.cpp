#include "recording/producers/kernel/kernel_events.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "recording/producers/kernel/courier.hpp"

namespace accelscope::recording {
using namespace protocol;

/// All that a session takes once it is used.
struct KernelEvents::Running {
  Running(std::shared_ptr<Target> owner, const PoolShape& shape, const SessionOptions& options,
          Output& output, u32 source)
      : target(std::move(owner)),
        pool(*target, shape, options),
        sheets(*target, pool, output),
        sync(target->sync_clock()),
        decoders(
            drain_threads_for(options), output, source,
            {target->cycle_clock(), sync ? sync->source_ns - sync->host_ns : 0, sync.has_value()},
            *pool.addresses().texts),
        pacer(shape.chunks - shape.logs.home(), options.timeout),
        courier(*target, pool, sheets, decoders, pacer, output) {}

  [[nodiscard]] SessionStats stats() {
    SessionStats total;
    for (const LogReader& reader : decoders.readers()) total += reader.stats();
    return total;
  }

  std::shared_ptr<Target> target;
  Pool pool;
  Sheets sheets;
  std::optional<trace::ClockSync> sync;
  Decoders decoders;
  Pacer pacer;
  Courier courier;
};

KernelEvents::KernelEvents(Output& output, std::unique_ptr<Target> target, SessionOptions options,
                           ShapeOverride shape)
    : output_(output),
      options_(std::move(options)),
      shape_(std::move(shape)),
      source_(output.add_source(target->describe())),
      target_(std::move(target)),
      choice_(options_) {}

KernelEvents::~KernelEvents() = default;

std::shared_ptr<KernelEvents::Running> KernelEvents::running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

Timeline KernelEvents::launch(std::optional<std::string_view> name,
                              const std::function<void(std::uint64_t)>& mark) {
  std::unique_lock lock(mutex_);
  if (is_closed_) return on_;
  if (!running_) {
    PoolShape shape = shape_for(options_, target_->log_counts(), target_->default_pool_bytes());
    if (shape_) shape_(shape);
    auto started = std::make_shared<Running>(target_, shape, options_, output_, source_);
    if (started->sync) output_.add_clock_sync(source_, *started->sync);
    started->courier.with_pool([&] { started->pool.set_on(!is_paused_); });
    on_ = {started->pool.addresses().handle};
    off_ = {started->pool.addresses().board};
    running_ = std::move(started);
  }
  if (is_paused_) return on_;
  if (!choice_.takes(name.value_or(""))) return off_;
  const std::shared_ptr<Running> running = running_;
  lock.unlock();
  running->courier.wake();
  if (!name) return on_;
  const std::uint64_t flow = output_.new_flow();
  running->pacer.admit(flow);
  mark(flow);
  return {on_.handle | flow << kFlowShift};
}

std::optional<std::uint64_t> KernelEvents::lend_sheet(const SheetOrder& order) {
  const std::shared_ptr<Running> running = this->running();
  return running ? running->sheets.lend(order) : std::nullopt;
}

void KernelEvents::cancel_sheet(std::uint64_t address) {
  if (const std::shared_ptr<Running> running = this->running()) running->sheets.cancel(address);
}

void KernelEvents::set_paused(bool paused) {
  std::unique_lock lock(mutex_);
  is_paused_ = paused;
  const std::shared_ptr<Running> running = running_;
  lock.unlock();
  if (!running) return;
  running->target->wait_for_kernels();
  running->courier.with_pool([&] { running->pool.set_on(!paused); });
}

void KernelEvents::sync_clock() {
  if (!output_.keeps_events()) return;
  if (const auto sync = target_->sync_clock()) output_.add_clock_sync(source_, *sync);
}

void KernelEvents::flush() {
  const std::shared_ptr<Running> running = this->running();
  if (!running) return;
  running->target->wait_for_kernels();
  sync_clock();
  running->courier.flush();
}

void KernelEvents::catch_up() {
  if (const std::shared_ptr<Running> running = this->running()) running->courier.flush();
}

void KernelEvents::stop(Running& running) {
  running.target->wait_for_kernels();
  running.courier.with_pool([&] { running.pool.set_on(false); });
  running.target->wait_for_kernels();  // For launches that other threads made meanwhile.
  sync_clock();
  u32 refused = 0;
  running.courier.with_pool([&] { refused = running.pool.close(); });
  if (running.target->refused_a_child()) {
    constexpr std::string_view kCause =
        "a forked child used this session's handle, and its events were refused; open a session "
        "in the child";
    log::warn("{}", kCause);
    output_.mark_incomplete(kCause);
  }
  if (refused == 0) return;
  output_.warn(fmt::format(
      "a kernel built with recorder version {} recorded nothing; rebuild it with version {}",
      refused, kVersion));
}

void KernelEvents::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const std::shared_ptr<Running> running = running_;
  if (!running) return target_.reset();
  lock.unlock();

  std::exception_ptr failure;
  try {
    stop(*running);
  } catch (const Error& error) {
    failure = std::current_exception();
    output_.mark_incomplete(
        running->pool.addresses().is_direct
            ? fmt::format("a kernel faulted, after the events here: {}", error.what())
            : fmt::format("a kernel faulted, and its last events were lost: {}", error.what()));
  }
  running->courier.flush();
  if (running->courier.skipped_events())
    output_.warn("some events were skipped because a tool replayed a kernel");

  u64 untracked = 0;
  SessionStats total;
  running->courier.with_pool([&] {
    total = running->stats();
    u64 tracked = 0;
    for (const LogReader& reader : running->decoders.readers()) {
      tracked += reader.tracked_drops();
      if (!failure) failure = reader.failure();
    }
    const auto on_device = static_cast<u64>(running->pool.progress().dropped);
    total.dropped += on_device - std::min(tracked, on_device);
    untracked = total.dropped - tracked;
  });
  output_.add_dropped(source_, untracked);
  lock.lock();
  final_ = total;
  running_.reset();
  target_.reset();
  lock.unlock();
  if (failure) std::rethrow_exception(failure);
}

SessionStats KernelEvents::stats() const {
  const std::lock_guard lock(mutex_);
  return running_ ? running_->stats() : final_;
}

}  // namespace accelscope::recording
