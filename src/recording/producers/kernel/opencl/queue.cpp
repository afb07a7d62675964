#include "recording/producers/kernel/opencl/queue.hpp"

#include <array>
#include <thread>

#include "core/fail.hpp"
#include "recording/producers/host/host_events.hpp"
#include "recording/producers/kernel/opencl/source.hpp"

namespace accelscope::recording::cl {
namespace {
using namespace opencl;

constexpr std::array kClockNames{"none: events are in order but have no duration",
                                 "NVIDIA's global timer", "cl_khr_kernel_clock's device clock",
                                 "AMD's real-time counter", "the CPU's time-stamp counter"};
constexpr std::uint64_t kNvidiaTimer = 1;

constexpr const char* kClockKernel =
    "__kernel void accelscope_read_clock(__global ulong* out) {"
    "  out[0] = accelscope_clock(); out[1] = ACCELSCOPE_CLOCK; }";

}  // namespace

Queue::Queue(Handle queue) : api_(&library()) {
  if (queue == nullptr) fail(ErrorCode::bad_input, "the OpenCL queue is null");
  check(api_->clRetainCommandQueue(queue), "holding the OpenCL queue");
  queue_ = Owned(queue, api_->clReleaseCommandQueue);
  std::uint64_t properties = 0;
  api_->clGetCommandQueueInfo(queue, kQueueContext, sizeof context_, static_cast<void*>(&context_),
                              nullptr);
  api_->clGetCommandQueueInfo(queue, kQueueDevice, sizeof device_, static_cast<void*>(&device_),
                              nullptr);
  api_->clGetCommandQueueInfo(queue, kQueueProperties, sizeof properties, &properties, nullptr);
  if ((properties & kOutOfOrder) != 0)
    fail(ErrorCode::bad_input, "recording needs an in-order OpenCL queue");

  std::uint64_t sharing = 0;
  std::uint64_t type = 0;
  api_->device_info(device_, kSvmCapabilities, sharing);
  api_->device_info(device_, kDeviceType, type);
  is_cpu_ = (type & kCpuDevice) != 0;
  shares_memory_ = (sharing & kFineGrainWithAtomics) == kFineGrainWithAtomics;
  // A GPU needs OpenCL C 2.0's fences to be seen by the host.
  if (shares_memory_ && (type & kCpuDevice) == 0) build_options_ = "-cl-std=CL2.0";

  build_clock_kernel();
  const Reading first = read_clock();
  first_tick_ = first.ticks;
  if (first.clock == kNvidiaTimer) {
    ns_per_tick_ = 1;
  } else if (first.clock != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const Reading second = read_clock();
    ns_per_tick_ = static_cast<double>(second.host_ns - first.host_ns) /
                   static_cast<double>(std::max<std::uint64_t>(second.ticks - first.ticks, 1));
  }

  std::array<char, 256> name{};
  api_->clGetDeviceInfo(device_, kName, name.size() - 1, name.data(), nullptr);
  source_ = {.name = fmt::format("OpenCL {}", name.data()), .clock = kClockNames.at(first.clock)};
}

void Queue::build_clock_kernel() {
  const std::string source = prepare_source(kClockKernel);
  const char* text = source.c_str();
  Result result = kSuccess;
  Handle created = api_->clCreateProgramWithSource(context_, 1, &text, nullptr, &result);
  check(result, "creating the recorder's OpenCL program");
  const Owned program(created, api_->clReleaseProgram);
  if (api_->clBuildProgram(created, 1, &device_, build_options_.c_str(), nullptr, nullptr) !=
      kSuccess) {
    std::string log(8192, '\0');
    api_->clGetProgramBuildInfo(created, device_, kBuildLog, log.size() - 1, log.data(), nullptr);
    fail(ErrorCode::unsupported, "this OpenCL compiler refuses the recorder: {}", log.c_str());
  }
  created = api_->clCreateKernel(program.get(), "accelscope_read_clock", &result);
  check(result, "creating the OpenCL clock kernel");
  clock_kernel_ = Owned(created, api_->clReleaseKernel);
  clock_buffer_ = device_buffer(2 * sizeof(std::uint64_t));
  Handle buffer = clock_buffer_.get();
  check(api_->clSetKernelArg(created, 0, sizeof buffer, static_cast<const void*>(&buffer)),
        "setting up the OpenCL clock kernel");
}

// The quickest of several launches bounds the error best.
Queue::Reading Queue::read_clock() const {
  Reading best{.error_ns = INT64_MAX};
  finish();
  for (int i = 0; i < 8; ++i) {
    const std::size_t one = 1;
    const std::int64_t before = host_time_ns();
    check(api_->clEnqueueNDRangeKernel(get(), clock_kernel_.get(), 1, nullptr, &one, &one, 0,
                                       nullptr, nullptr),
          "reading the OpenCL clock");
    finish();
    const std::int64_t error = (host_time_ns() - before) / 2;
    std::array<std::uint64_t, 2> answer{};
    read(clock_buffer_, 0, sizeof answer, answer.data());
    if (error < best.error_ns) best = {answer[0], answer[1], before + error, error};
  }
  return best;
}

trace::ClockSync Queue::sync_clock() const {
  const Reading reading = read_clock();
  return {to_ns(reading.ticks), reading.host_ns, reading.error_ns};
}

Owned Queue::device_buffer(std::size_t bytes) const {
  Result result = kSuccess;
  Handle buffer = api_->clCreateBuffer(context_, kReadWrite, bytes, nullptr, &result);
  check(result, fmt::format("allocating an OpenCL buffer of {} bytes", bytes));
  return {buffer, api_->clReleaseMemObject};
}

Owned Queue::shared_buffer(std::size_t bytes) const {
  void* memory = shares_memory_
                     ? api_->clSVMAlloc(context_, kReadWrite | kSharedWithAtomics, bytes, 0)
                     : nullptr;
  if (memory == nullptr) return nullptr;
  return {memory, [api = api_, context = context_, queue = queue_](void* block) {
            api->clSVMFree(context, block);
          }};
}

void Queue::read(const Owned& buffer, std::size_t offset, std::size_t bytes, void* to) const {
  check(api_->clEnqueueReadBuffer(get(), buffer.get(), 1, offset, bytes, to, 0, nullptr, nullptr),
        "reading an OpenCL buffer");
}

void Queue::write(const Owned& buffer, std::size_t bytes, const void* from) const {
  check(api_->clEnqueueWriteBuffer(get(), buffer.get(), 1, 0, bytes, from, 0, nullptr, nullptr),
        "writing an OpenCL buffer");
}

void Queue::finish() const { check(api_->clFinish(get()), "waiting for the OpenCL queue"); }

}  // namespace accelscope::recording::cl
