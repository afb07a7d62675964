#include <bit>
#include <cstring>
#include <map>

#include "accelscope/opencl_session.hpp"
#include "core/fail.hpp"
#include "recording/options.hpp"
#include "recording/periodic.hpp"
#include "recording/producers/kernel/opencl/queue.hpp"
#include "recording/producers/kernel/opencl/ring.hpp"
#include "recording/producers/kernel/opencl/source.hpp"
#include "recording/producers/kernel/records.hpp"
#include "recording/recording.hpp"

namespace accelscope {
using namespace recording;

namespace {

class OpenClEvents final : public Producer {
 public:
  OpenClEvents(Output& output, cl::Queue queue, const OpenClOptions& options)
      : queue_(std::move(queue)),
        output_(&output),
        channel_(std::in_place, output),
        source_(output.add_source(queue_.source())),
        choice_(options.session) {
    allocate(options);
    output_->add_clock_sync(source_, queue_.sync_clock());
    if (!queue_.has_clock())
      output_->warn("this OpenCL device has no clock that we know, so scopes have no duration");
    if (streams_) {
      drain_.emplace(std::chrono::microseconds(200), [this] {
        drain_shared();
        return true;
      });
    }
  }

  /// Returns the launch's flow, or 0 if it does not record.
  std::uint64_t bind(void* kernel, unsigned argument, std::string_view name) {
    if (queue_.is_cpu() && cl::prepared_barriers() && !std::exchange(warned_of_barriers_, true)) {
      output_->warn(
          "this CPU device runs a group's work-items in turn, so a scope that holds a barrier also "
          "counts the time of the other items' work");
    }
    if (!streams_) drain_buffer();
    const bool records = !is_paused_ && choice_.takes(name);
    const opencl::Library& api = queue_.api();
    void* memory = records ? memory_.get() : nullptr;
    const std::uint64_t launch = records ? output_->new_flow() : 0;
    const std::string action =
        fmt::format("setting ACCELSCOPE_TIMELINE at argument {} of {}", argument, name);
    opencl::check(api.clSetKernelArg(kernel, argument + 1, sizeof launch, &launch), action);
    opencl::check(streams_ && records ? api.clSetKernelArgSVMPointer(kernel, argument, memory)
                                      : api.clSetKernelArg(kernel, argument, sizeof memory,
                                                           static_cast<const void*>(&memory)),
                  action);
    if (bound_.try_emplace(kernel, argument).second) api.clRetainKernel(kernel);
    return launch;
  }

  void set_paused(bool paused) override { is_paused_ = paused; }

  void catch_up() override {
    if (streams_) drain_shared();
  }

  void flush() override {
    queue_.finish();
    streams_ ? drain_shared() : drain_buffer();
    output_->add_clock_sync(source_, queue_.sync_clock());
    const std::lock_guard lock(mutex_);
    channel_->flush();
  }

  void close() override {
    std::exception_ptr failure;
    try {
      flush();
    } catch (const Error& error) {
      failure = std::current_exception();
      output_->mark_incomplete(error.what());
    }
    drain_.reset();
    channel_->flush();
    for (const auto& [kernel, argument] : bound_) {
      queue_.api().clSetKernelArg(kernel, argument, sizeof(void*), nullptr);
      queue_.api().clReleaseKernel(kernel);
    }
    const cl::Ring& ring = streams_ ? shared_ring() : ring_;
    stats_.dropped = std::uint64_t{ring.dropped_high} << 32 | ring.dropped_low;
    output_->add_dropped(source_, stats_.dropped - std::min(tracked_drops_, stats_.dropped));
    if (failure || failure_) std::rethrow_exception(failure ? failure : failure_);
  }

  [[nodiscard]] SessionStats stats() const override { return stats_; }
  [[nodiscard]] const cl::Queue& queue() const { return queue_; }
  [[nodiscard]] bool streams() const { return streams_; }

 private:
  [[nodiscard]] cl::Ring& shared_ring() const { return *static_cast<cl::Ring*>(memory_.get()); }

  void allocate(const OpenClOptions& options) {
    const SessionOptions& chosen = options.session;
    const std::size_t bytes = sizeof(cl::Ring) + options.buffer_bytes;
    // Without a clock, a kernel could not tell when to stop waiting.
    if (!options.never_stream && queue_.has_clock()) memory_ = queue_.shared_buffer(bytes);
    streams_ = memory_ != nullptr;
    ring_.capacity = options.buffer_bytes / sizeof(cl::Packet);
    ring_.warp_mask = chosen.warp_mask;
    ring_.block_stride = chosen.block_stride;
    ring_.first_block = chosen.first_block;
    ring_.block_count = std::min(chosen.block_count, UINT64_MAX - chosen.first_block);
    ring_.batch = chosen.flush_each_event ? 0 : 1;
    if (streams_) {
      ring_.timeout = waits_for_ever(chosen)
                          ? UINT64_MAX
                          : static_cast<std::uint64_t>(static_cast<double>(chosen.timeout.count()) *
                                                       1e6 / queue_.ns_per_tick());
      std::memset(memory_.get(), 0, bytes);
      shared_ring() = ring_;
    } else {
      memory_ = queue_.device_buffer(bytes);
      queue_.write(memory_, sizeof ring_, &ring_);
    }
  }

  void drain_shared() {
    const std::lock_guard lock(mutex_);
    cl::Ring& ring = shared_ring();
    const auto* packets = reinterpret_cast<const cl::Packet*>(&ring + 1);
    for (;; __atomic_store_n(&ring.tail, ++ring_.tail, __ATOMIC_RELEASE)) {
      const cl::Packet& packet = packets[ring_.tail & (ring_.capacity - 1)];
      if (__atomic_load_n(&packet.ticket, __ATOMIC_ACQUIRE) != ring_.tail + 1) break;
      deliver(packet);
    }
    if (const std::int64_t now = host_time_ns(); now - flushed_ns_ > 250'000'000) {
      channel_->flush();
      flushed_ns_ = now;
    }
  }

  void drain_buffer() {
    constexpr std::uint32_t kPiece = 4096;
    queue_.read(memory_, 0, sizeof ring_, &ring_);
    std::vector<cl::Packet> packets;
    for (std::uint32_t first = 0; first < ring_.head; first += kPiece) {
      packets.resize(std::min(kPiece, ring_.head - first));
      queue_.read(memory_, sizeof ring_ + std::size_t{first} * sizeof(cl::Packet),
                  packets.size() * sizeof(cl::Packet), packets.data());
      for (const cl::Packet& packet : packets) deliver(packet);
    }
    ring_.head = 0;
    queue_.write(memory_, sizeof ring_, &ring_);
    channel_->flush();
  }

  void deliver(const cl::Packet& packet) {
    const auto time_of = [&](protocol::u64 ticks) {
      return queue_.to_ns(packet.start + ((ticks - packet.start) & protocol::kCycleMask));
    };
    const auto name_of = [&](protocol::u32 tag) {
      const protocol::u32 number = tag & protocol::kIdMask;
      const auto [entry, added] = names_.try_emplace(number);
      if (added) entry->second = output_->intern(cl::prepared_name(number));
      return entry->second;
    };
    const std::span<const protocol::u64> records(
        packet.records.data(), std::min<std::size_t>(packet.words, packet.records.size()));
    const Run run{.track = {packet.launch, packet.block, source_,
                            static_cast<std::uint16_t>(packet.warp_and_last / 2)},
                  .events = {events_.data(),
                             decode_records(records, INT64_MIN, time_of, name_of, events_.data())},
                  .flow = packet.launch,
                  .dropped = packet.dropped,
                  .last = packet.warp_and_last % 2 != 0};
    stats_.events += run.events.size();
    tracked_drops_ += run.dropped;
    channel_->append(run);
    try {
      if (output_->on_run()) output_->on_run()(run);
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
    }
  }

  cl::Queue queue_;
  cl::Owned memory_;
  cl::Ring ring_{};  // The host's copy.
  bool streams_ = false;
  bool is_paused_ = false;
  bool warned_of_barriers_ = false;
  Output* output_;
  std::optional<Output::Channel> channel_;
  std::uint32_t source_;
  LaunchChoice choice_;
  std::map<void*, unsigned> bound_;
  std::mutex mutex_;  // Guards delivery, and is never held while waiting for the queue.
  std::map<std::uint32_t, std::uint32_t> names_;
  std::array<Event, 32> events_;
  SessionStats stats_;
  std::uint64_t tracked_drops_ = 0;
  std::int64_t flushed_ns_ = 0;
  std::exception_ptr failure_;
  std::optional<Periodic> drain_;
};

OpenClOptions checked(OpenClOptions options) {
  validate(options.session);
  if (!std::has_single_bit(options.buffer_bytes) || options.buffer_bytes < 1024 ||
      options.buffer_bytes > 1 << 30) {
    fail(ErrorCode::bad_input, "buffer_bytes must be a power of two from 1 KiB to 1 GiB");
  }
  return options;
}

}  // namespace

class OpenClSession::State : public Recording {
 public:
  State(cl::Queue queue, const OpenClOptions& options)
      : Recording(options.session), kernels(add<OpenClEvents>(std::move(queue), options)) {
    expect_kernels();
  }

  OpenClEvents& kernels;
};

OpenClSession::OpenClSession(_cl_command_queue* queue, const OpenClOptions& options)
    : state_(std::make_unique<State>(cl::Queue(queue), checked(options))) {}
OpenClSession::OpenClSession(OpenClSession&&) noexcept = default;
OpenClSession& OpenClSession::operator=(OpenClSession&&) noexcept = default;
OpenClSession::~OpenClSession() = default;

std::string OpenClSession::prepare(std::string_view source) { return cl::prepare_source(source); }
const std::string& OpenClSession::build_options() const {
  return state_->kernels.queue().build_options();
}
void OpenClSession::bind(_cl_kernel* kernel, unsigned first_argument, std::string_view name) {
  state_->require_open();
  if (const std::uint64_t flow = state_->kernels.bind(kernel, first_argument, name))
    state_->host().record(EventKind::launch, name, flow);
}
bool OpenClSession::streams() const { return state_->kernels.streams(); }
const std::string& OpenClSession::clock() const { return state_->kernels.queue().source().clock; }
void OpenClSession::pause() { state_->set_paused(true); }
void OpenClSession::resume() { state_->set_paused(false); }
void OpenClSession::save(const std::filesystem::path& path) {
  if (state_->is_on() && !streams()) flush();
  state_->save(path);
}
void OpenClSession::flush() { state_->flush(); }
SessionStats OpenClSession::close() { return state_->close(); }
std::string OpenClSession::name(std::uint32_t name) const { return state_->output().name(name); }

}  // namespace accelscope
