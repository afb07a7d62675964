// Times come from a queue's profiling, so each queue gets it, and the program is not shown that.

#include <algorithm>

#include "inject/opencl/commands.hpp"
#include "inject/opencl/layer.hpp"

namespace accelscope::inject::cl {
namespace {

using Properties = std::vector<std::uint64_t>;

Handle added(Handle queue, Handle device, bool had_profiling, Properties asked) {
  if (queue == nullptr) return nullptr;
  per_process<Commands>().add_queue(
      queue, device,
      had_profiling ? std::nullopt : std::optional(Commands::Asked{std::move(asked)}));
  return queue;
}

Handle create(Handle context, Handle device, std::uint64_t flags, Result* result) {
  return added(
      call<Handle>(slot::clCreateCommandQueue, context, device, flags | kProfiling, result), device,
      (flags & kProfiling) != 0, {});
}

Handle create_with(Handle context, Handle device, const std::uint64_t* given, Result* result) {
  Properties asked;
  Properties used{opencl::kQueueProperties, 0};
  for (; given != nullptr && given[0] != 0; given += 2) {
    asked.insert(asked.end(), given, given + 2);
    if (given[0] == opencl::kQueueProperties) {
      used[1] = given[1];
    } else {
      used.insert(used.end(), given, given + 2);
    }
  }
  if (given != nullptr) asked.push_back(0);
  const bool as_it_is = (used[1] & (kProfiling | kOnDevice)) != 0;
  used[1] |= kProfiling;
  used.push_back(0);
  Handle queue = call<Handle>(slot::clCreateCommandQueueWithProperties, context, device,
                              as_it_is ? asked.data() : used.data(), result);
  return added(queue, device, as_it_is, std::move(asked));
}

Result queue_info(Handle queue, unsigned which, std::size_t size, void* value, std::size_t* used) {
  const bool concerned = which == opencl::kQueueProperties || which == kQueuePropertiesArray;
  const auto asked = concerned ? per_process<Commands>().asked_for(queue) : std::nullopt;
  if (asked && which == kQueuePropertiesArray) {
    std::size_t ours = 0;
    if (const Result result = call(slot::clGetCommandQueueInfo, queue, which, std::size_t{0},
                                   static_cast<void*>(nullptr), &ours)) {
      return result;
    }
    return answer(std::as_bytes(std::span(asked->properties)), size, value, used);
  }
  const Result result = call(slot::clGetCommandQueueInfo, queue, which, size, value, used);
  if (asked && result == opencl::kSuccess && value != nullptr) {
    *static_cast<std::uint64_t*>(value) &= ~kProfiling;
  }
  return result;
}

Result event_time(Handle event, unsigned which, std::size_t size, void* value, std::size_t* used) {
  if (per_process<Commands>().asked_for(info<Handle>(slot::clGetEventInfo, event, kEventQueue))) {
    return kNoProfilingInfo;
  }
  return call(slot::clGetEventProfilingInfo, event, which, size, value, used);
}

}  // namespace

Result answer(std::span<const std::byte> bytes, std::size_t size, void* value, std::size_t* used) {
  if (value != nullptr && size < bytes.size()) return kInvalidValue;
  if (value != nullptr) std::copy(bytes.begin(), bytes.end(), static_cast<std::byte*>(value));
  if (used != nullptr) *used = bytes.size();
  return opencl::kSuccess;
}

void install_queues() {
  install(slot::clCreateCommandQueue, create);
  install(slot::clCreateCommandQueueWithProperties, create_with);
  install(slot::clGetCommandQueueInfo, queue_info);
  install(slot::clGetEventProfilingInfo, event_time);
}

}  // namespace accelscope::inject::cl
