// The calls that give a queue work, and what each is called in the trace.

#include <fmt/core.h>

#include "inject/opencl/commands.hpp"
#include "inject/opencl/layer.hpp"

namespace accelscope::inject::cl {
namespace {

using Size = std::size_t;
using Sizes = const std::size_t*;

constexpr const char* kToDevice = "host to device";
constexpr const char* kToHost = "device to host";
constexpr const char* kOnTheDevice = "device to device";
constexpr const char* kFill = "fill";

// Above the flows of CUDA's calls and of the in-kernel recorder.
std::uint64_t next_flow() {
  static std::atomic<std::uint64_t> last = std::uint64_t{2} << 40;
  return ++last;
}

struct Work {
  std::string name;
  trace::Details details;
  std::optional<std::uint64_t> bytes;
};

Work copy(std::string_view direction, std::uint64_t bytes) {
  return {
      fmt::format("{}{}", direction.find(" to ") != direction.npos ? "copy " : "", direction),
      {{{trace::attribute::kKind, "copy"}, {trace::attribute::kDirection, std::string(direction)}}},
      bytes};
}

std::uint64_t volume(Sizes region) { return region[0] * region[1] * region[2]; }

std::uint64_t pixels(Handle image, Sizes region) {
  return volume(region) * info<Size>(slot::clGetImageInfo, image, kImageElementSize);
}

Work kernel(Handle queue, Handle function, unsigned dimensions, Sizes, Sizes global, Sizes local) {
  const auto shape = [&](Sizes sizes) {
    const auto at = [&](unsigned i) { return i < dimensions && sizes != nullptr ? sizes[i] : 1; };
    return fmt::format("{}x{}x{}", at(0), at(1), at(2));
  };
  Handle device = info<Handle>(slot::clGetCommandQueueInfo, queue, opencl::kQueueDevice);
  return {info_list<std::string>(slot::clGetKernelInfo, function, kKernelName).c_str(),
          {{{trace::attribute::kKind, "kernel"},
            {"global_size", shape(global)},
            {"local_size", local != nullptr ? shape(local) : "chosen by the driver"},
            {"shared_bytes", info<std::int64_t>(slot::clGetKernelWorkGroupInfo, function, device,
                                                kKernelLocalBytes)}}}};
}

void record_call(const char* function, std::int64_t start_ns, std::int64_t end_ns,
                 std::uint64_t flow) {
  Process& process = Process::get();
  process.push({.time_ns = start_ns,
                .value = static_cast<std::uint64_t>(end_ns - start_ns),
                .track = this_thread_id(),
                .flow = flow,
                .label = process.tables.label(function),
                .source = Tables::kHostSource});
}

/// `submit` makes the call with the event pointer that it is given, and says whether it succeeded.
/// Only then are the program's arguments known to be safe for `describe` to read.
template <class Submit, class Describe>
void trace_command(const char* function, Handle queue, Handle* event, const Submit& submit,
                   const Describe& describe) {
  Process& process = Process::get();
  const unsigned wants = process.wants();
  if ((wants & kActivity) == 0) return void(submit(event));
  const std::uint32_t stack = (wants & kStacks) != 0 ? process.tables.stacks.capture().id : 0;
  Handle own = nullptr;
  Record record{.time_ns = now_ns()};
  if (!submit(event != nullptr ? event : &own)) return;
  const std::int64_t returned = now_ns();
  if (event != nullptr) call(slot::clRetainEvent, own = *event);

  Work work = describe();
  work.details.stack = stack;
  record.label = process.tables.label(work.name, std::move(work.details), work.bytes ? 2 : 1);
  record.amount = work.bytes.value_or(0);
  record.has_amount = work.bytes.has_value();
  if ((wants & kCalls) != 0) {
    record.flow = next_flow();
    record_call(function, record.time_ns, returned, record.flow);
  }
  per_process<Commands>().add(queue, own, record, returned);
}

/// For a function whose parameters are those of `describe`, then a wait list and an event.
template <unsigned kSlot, class... Args>
void install_enqueue(const char* name, Work (*describer)(Handle, Args...)) {
  static const char* const function = name;
  static const auto describe = describer;
  install(
      kSlot, +[](Handle queue, Args... args, unsigned waits, const Handle* list, Handle* event) {
        Result result = opencl::kSuccess;
        trace_command(
            function, queue, event,
            [&](Handle* to) {
              return (result = call(kSlot, queue, args..., waits, list, to)) == 0;
            },
            [&] { return describe(queue, args...); });
        // Most drivers take a buffer's memory only when a command first needs it.
        if (result == opencl::kAllocationFailure) {
          note_failure(info<Handle>(slot::clGetCommandQueueInfo, queue, opencl::kQueueContext), {});
        }
        return result;
      });
}

void* map_buffer(Handle queue, Handle buffer, unsigned blocks, std::uint64_t flags, Size offset,
                 Size size, unsigned waits, const Handle* list, Handle* event, Result* result) {
  void* mapped = nullptr;
  const auto submit = [&](Handle* to) {
    mapped = call<void*>(slot::clEnqueueMapBuffer, queue, buffer, blocks, flags, offset, size,
                         waits, list, to, result);
    return mapped != nullptr;
  };
  trace_command("clEnqueueMapBuffer", queue, event, submit, [&] { return copy("map", size); });
  return mapped;
}

template <unsigned kSlot, class... Args>
void install_wait(const char* name) {
  static const char* const function = name;
  install(
      kSlot, +[](Args... args) {
        const std::int64_t start = now_ns();
        const Result result = call(kSlot, args...);
        if (Process::get().wants(kCalls)) record_call(function, start, now_ns(), 0);
        return result;
      });
}

}  // namespace

// The parameters after the queue, and the work that they describe.
#define ACCELSCOPE_ENQUEUE(name, work, ...) \
  install_enqueue<slot::name>(              \
      #name, +[](Handle, __VA_ARGS__) { return work; })

void install_commands() {
  using Blocks = unsigned;
  using Data = const void*;
  install_enqueue<slot::clEnqueueNDRangeKernel>("clEnqueueNDRangeKernel", kernel);
  install_enqueue<slot::clEnqueueTask>(
      "clEnqueueTask", +[](Handle queue, Handle function) {
        const Size one = 1;
        return kernel(queue, function, 1, nullptr, &one, &one);
      });
  ACCELSCOPE_ENQUEUE(clEnqueueReadBuffer, copy(kToHost, size), Handle, Blocks, Size, Size size,
                     Data);
  ACCELSCOPE_ENQUEUE(clEnqueueWriteBuffer, copy(kToDevice, size), Handle, Blocks, Size, Size size,
                     Data);
  ACCELSCOPE_ENQUEUE(clEnqueueCopyBuffer, copy(kOnTheDevice, size), Handle, Handle, Size, Size,
                     Size size);
  ACCELSCOPE_ENQUEUE(clEnqueueFillBuffer, copy(kFill, size), Handle, Data, Size, Size, Size size);
  ACCELSCOPE_ENQUEUE(clEnqueueReadBufferRect, copy(kToHost, volume(region)), Handle, Blocks, Sizes,
                     Sizes, Sizes region, Size, Size, Size, Size, Data);
  ACCELSCOPE_ENQUEUE(clEnqueueWriteBufferRect, copy(kToDevice, volume(region)), Handle, Blocks,
                     Sizes, Sizes, Sizes region, Size, Size, Size, Size, Data);
  ACCELSCOPE_ENQUEUE(clEnqueueCopyBufferRect, copy(kOnTheDevice, volume(region)), Handle, Handle,
                     Sizes, Sizes, Sizes region, Size, Size, Size, Size);
  ACCELSCOPE_ENQUEUE(clEnqueueReadImage, copy(kToHost, pixels(image, region)), Handle image, Blocks,
                     Sizes, Sizes region, Size, Size, Data);
  ACCELSCOPE_ENQUEUE(clEnqueueWriteImage, copy(kToDevice, pixels(image, region)), Handle image,
                     Blocks, Sizes, Sizes region, Size, Size, Data);
  ACCELSCOPE_ENQUEUE(clEnqueueCopyImage, copy(kOnTheDevice, pixels(image, region)), Handle image,
                     Handle, Sizes, Sizes, Sizes region);
  ACCELSCOPE_ENQUEUE(clEnqueueCopyImageToBuffer, copy(kOnTheDevice, pixels(image, region)),
                     Handle image, Handle, Sizes, Sizes region, Size);
  ACCELSCOPE_ENQUEUE(clEnqueueCopyBufferToImage, copy(kOnTheDevice, pixels(image, region)), Handle,
                     Handle image, Size, Sizes, Sizes region);
  ACCELSCOPE_ENQUEUE(clEnqueueFillImage, copy(kFill, pixels(image, region)), Handle image, Data,
                     Sizes, Sizes region);
  ACCELSCOPE_ENQUEUE(clEnqueueSVMMemcpy, copy("shared to shared", size), Blocks, Data, Data,
                     Size size);
  ACCELSCOPE_ENQUEUE(clEnqueueSVMMemFill, copy(kFill, size), Data, Data, Size, Size size);
  install(slot::clEnqueueMapBuffer, map_buffer);
  install_wait<slot::clFinish, Handle>("clFinish");
  install_wait<slot::clWaitForEvents, unsigned, const Handle*>("clWaitForEvents");
}

}  // namespace accelscope::inject::cl
