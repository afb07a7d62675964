#pragma once

#include <array>

#include "drivers/opencl.hpp"

// The ICD loader's table of functions. tests/inject checks it against CL/cl_icd.h.
namespace accelscope::inject::cl {

using opencl::Handle;
using opencl::Result;

#define ACCELSCOPE_OPENCL_SLOTS(X)           \
  X(clGetPlatformIDs, 0)                     \
  X(clGetDeviceIDs, 2)                       \
  X(clGetDeviceInfo, 3)                      \
  X(clGetContextInfo, 8)                     \
  X(clCreateCommandQueue, 9)                 \
  X(clGetCommandQueueInfo, 12)               \
  X(clCreateBuffer, 14)                      \
  X(clCreateImage2D, 15)                     \
  X(clCreateImage3D, 16)                     \
  X(clGetMemObjectInfo, 20)                  \
  X(clGetImageInfo, 21)                      \
  X(clGetKernelInfo, 39)                     \
  X(clGetKernelWorkGroupInfo, 40)            \
  X(clWaitForEvents, 41)                     \
  X(clGetEventInfo, 42)                      \
  X(clRetainEvent, 43)                       \
  X(clReleaseEvent, 44)                      \
  X(clGetEventProfilingInfo, 45)             \
  X(clFinish, 47)                            \
  X(clEnqueueReadBuffer, 48)                 \
  X(clEnqueueWriteBuffer, 49)                \
  X(clEnqueueCopyBuffer, 50)                 \
  X(clEnqueueReadImage, 51)                  \
  X(clEnqueueWriteImage, 52)                 \
  X(clEnqueueCopyImage, 53)                  \
  X(clEnqueueCopyImageToBuffer, 54)          \
  X(clEnqueueCopyBufferToImage, 55)          \
  X(clEnqueueMapBuffer, 56)                  \
  X(clEnqueueNDRangeKernel, 59)              \
  X(clEnqueueTask, 60)                       \
  X(clSetMemObjectDestructorCallback, 83)    \
  X(clEnqueueReadBufferRect, 86)             \
  X(clEnqueueWriteBufferRect, 87)            \
  X(clEnqueueCopyBufferRect, 88)             \
  X(clCreateImage, 96)                       \
  X(clEnqueueFillBuffer, 102)                \
  X(clEnqueueFillImage, 103)                 \
  X(clCreateCommandQueueWithProperties, 123) \
  X(clSVMAlloc, 126)                         \
  X(clSVMFree, 127)                          \
  X(clEnqueueSVMFree, 128)                   \
  X(clEnqueueSVMMemcpy, 129)                 \
  X(clEnqueueSVMMemFill, 130)                \
  X(clCreateBufferWithProperties, 146)       \
  X(clCreateImageWithProperties, 147)

namespace slot {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ACCELSCOPE_DECLARE(name, index) constexpr unsigned name = index;
ACCELSCOPE_OPENCL_SLOTS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
}  // namespace slot

constexpr unsigned kLayerVersion = 0x4240;
constexpr unsigned kLayerName = 0x4241;
constexpr Result kInvalidValue = -30;
constexpr Result kNoProfilingInfo = -7;
constexpr std::uint64_t kProfiling = 2;
constexpr std::uint64_t kOnDevice = 4;
constexpr unsigned kQueuePropertiesArray = 0x1098;
constexpr unsigned kContextDevices = 0x1081;
constexpr unsigned kMemorySize = 0x1102;
constexpr unsigned kUnderlyingMemory = 0x1107;
constexpr unsigned kImageElementSize = 0x1111;
constexpr unsigned kKernelName = 0x1190;
constexpr unsigned kKernelLocalBytes = 0x11B2;
constexpr unsigned kEventQueue = 0x11D0;
constexpr unsigned kEventStatus = 0x11D3;
constexpr unsigned kQueuedAt = 0x1280;
constexpr unsigned kStartedAt = 0x1282;
constexpr unsigned kEndedAt = 0x1283;
constexpr std::uint64_t kUsesHostMemory = 1 << 3;
constexpr std::uint64_t kAllocatesHostMemory = 1 << 4;

using Table = std::array<void (*)(), 256>;
/// The layer or driver below us, and what the program calls.
inline Table below;
inline Table layer;

/// The arguments must have the function's own types.
template <class Returned = Result, class... Args>
Returned call(unsigned slot, Args... args) {
  return reinterpret_cast<Returned (*)(Args...)>(below[slot])(args...);
}

/// One value from a clGet...Info function, or zero.
template <class T, class... Args>
T info(unsigned slot, Args... args) {
  T value{};
  call(slot, args..., sizeof value, static_cast<void*>(&value), static_cast<std::size_t*>(nullptr));
  return value;
}

/// The same for a list or a text.
template <class List, class... Args>
List info_list(unsigned slot, Args... args) {
  std::size_t size = 0;
  call(slot, args..., std::size_t{0}, static_cast<void*>(nullptr), &size);
  List list(size / sizeof(typename List::value_type), {});
  call(slot, args..., size, static_cast<void*>(list.data()), static_cast<std::size_t*>(nullptr));
  return list;
}

template <class Function>
void install(unsigned slot, Function* function) {
  if (below[slot] != nullptr) layer[slot] = reinterpret_cast<void (*)()>(function);
}

/// "opencl:1", as the rest of accelscope counts devices.
[[nodiscard]] std::string device_id(Handle device);

}  // namespace accelscope::inject::cl
