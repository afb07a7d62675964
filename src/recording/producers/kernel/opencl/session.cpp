#include <bit>
#include <cstring>
#include <map>

#include "accelscope/opencl_session.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "recording/options.hpp"
#include "recording/periodic.hpp"
#include "recording/producers/host/host_events.hpp"
#include "recording/producers/kernel/opencl/queue.hpp"
#include "recording/producers/kernel/opencl/ring.hpp"
#include "recording/producers/kernel/opencl/source.hpp"
#include "recording/producers/kernel/records.hpp"

namespace accelscope {
using namespace recording;

class OpenClSession::State {
 public:
  State(void* queue, const OpenClOptions& options) : queue_(queue) {
    validate(options.session);
    if (!std::has_single_bit(options.buffer_bytes) || options.buffer_bytes < 1024 ||
        options.buffer_bytes > 1 << 30) {
      fail(ErrorCode::bad_input, "buffer_bytes must be a power of two from 1 KiB to 1 GiB");
    }
    allocate(options);
    output_.emplace(options.session);
    channel_.emplace(*output_);
    host_events_.emplace(*output_);
    source_ = output_->add_source(queue_.source());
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
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    try {
      close();
    } catch (const std::exception& error) {
      log::warn("closing the OpenCL session: {}", error.what());
    }
  }

  void bind(void* kernel, unsigned argument, std::string_view name) {
    require_open();
    if (!streams_) drain_buffer();
    const opencl::Library& api = queue_.api();
    void* memory = memory_.get();
    const std::uint64_t launch = output_->new_flow();
    const std::string action =
        fmt::format("setting ACCELSCOPE_TIMELINE at argument {} of {}", argument, name);
    opencl::check(api.clSetKernelArg(kernel, argument + 1, sizeof launch, &launch), action);
    opencl::check(streams_ ? api.clSetKernelArgSVMPointer(kernel, argument, memory)
                           : api.clSetKernelArg(kernel, argument, sizeof memory,
                                                static_cast<const void*>(&memory)),
                  action);
    if (bound_.try_emplace(kernel, argument).second) api.clRetainKernel(kernel);
    host_events_->record(EventKind::launch, name, launch);
  }

  void flush() {
    require_open();
    queue_.finish();
    streams_ ? drain_shared() : drain_buffer();
    output_->add_clock_sync(source_, queue_.sync_clock());
    const std::lock_guard lock(mutex_);
    channel_->flush();
    host_events_->flush();
  }

  SessionStats close() {
    if (closed_) return output_->with_file(stats_);
    std::exception_ptr failure;
    try {
      flush();
    } catch (const Error& error) {
      failure = std::current_exception();
      output_->mark_incomplete(error.what());
    }
    closed_ = true;
    drain_.reset();
    channel_->flush();
    host_events_->close();
    for (const auto& [kernel, argument] : bound_) {
      queue_.api().clSetKernelArg(kernel, argument, sizeof(void*), nullptr);
      queue_.api().clReleaseKernel(kernel);
    }
    const cl::Ring& ring = streams_ ? shared_ring() : ring_;
    stats_.dropped = std::uint64_t{ring.dropped_high} << 32 | ring.dropped_low;
    output_->add_dropped(source_, stats_.dropped - std::min(tracked_drops_, stats_.dropped));
    output_->finish();
    if (failure || failure_) std::rethrow_exception(failure ? failure : failure_);
    return output_->with_file(stats_);
  }

  [[nodiscard]] const cl::Queue& queue() const { return queue_; }
  [[nodiscard]] const Output& output() const { return *output_; }
  [[nodiscard]] bool streams() const { return streams_; }

 private:
  void require_open() const {
    if (closed_) fail(ErrorCode::bad_input, "the session is closed");
  }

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
      host_events_->flush();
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
    const auto time_of = [&](protocol::u64 record) {
      return queue_.to_ns(packet.start + ((record - packet.start) & protocol::kCycleMask));
    };
    const auto name_of = [&](protocol::u32 number) {
      const auto [entry, added] = names_.try_emplace(number);
      if (added) entry->second = output_->intern(cl::prepared_name(number));
      return entry->second;
    };
    const std::span<const protocol::u64> records(
        packet.records.data(), std::min<std::size_t>(packet.words, packet.records.size()));
    const Run run{
        .track = {packet.launch, packet.block, source_,
                  static_cast<std::uint16_t>(packet.warp_and_last / 2)},
        .events = {events_.data(), decode_records(records, time_of, name_of, events_.data())},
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
  bool closed_ = false;
  std::optional<Output> output_;
  std::optional<Output::Channel> channel_;
  std::optional<HostEvents> host_events_;
  std::uint32_t source_ = 0;
  std::map<void*, unsigned> bound_;
  std::mutex mutex_;  // Guards delivery, and is never held while waiting for the queue.
  std::map<std::uint32_t, std::uint32_t> names_;
  std::array<Event, 64> events_;  // A record can stand for two.
  SessionStats stats_;
  std::uint64_t tracked_drops_ = 0;
  std::int64_t flushed_ns_ = 0;
  std::exception_ptr failure_;
  std::optional<Periodic> drain_;
};

OpenClSession::OpenClSession(_cl_command_queue* queue, const OpenClOptions& options)
    : state_(std::make_unique<State>(queue, options)) {}
OpenClSession::OpenClSession(OpenClSession&&) noexcept = default;
OpenClSession& OpenClSession::operator=(OpenClSession&&) noexcept = default;
OpenClSession::~OpenClSession() = default;

std::string OpenClSession::prepare(std::string_view source) { return cl::prepare_source(source); }
const std::string& OpenClSession::build_options() const { return state_->queue().build_options(); }
void OpenClSession::bind(_cl_kernel* kernel, unsigned first_argument, std::string_view name) {
  state_->bind(kernel, first_argument, name);
}
bool OpenClSession::streams() const { return state_->streams(); }
const std::string& OpenClSession::clock() const { return state_->queue().source().clock; }
void OpenClSession::flush() { state_->flush(); }
SessionStats OpenClSession::close() { return state_->close(); }
std::string OpenClSession::name(std::uint32_t name) const { return state_->output().name(name); }

}  // namespace accelscope
