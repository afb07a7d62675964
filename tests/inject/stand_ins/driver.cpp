// A kernel takes 300 ns, unless its name starts with "slow" (1.5 s) or is "hang" (an hour).

#include "driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "calls.hpp"
#include "modules.hpp"

std::atomic<const stand_in::Tool*> stand_in_tool;
std::atomic<std::int64_t> stand_in_bytes;
extern "C" {
/// A test may run the kernel from here.
void (*stand_in_on_kernel)(CUfunction function, void** arguments, std::int64_t grid) = nullptr;
}

namespace stand_in {

std::atomic<std::uint32_t> last_correlation;
thread_local std::uint32_t runtime_correlation = 0;

namespace {

std::mutex mutex;
std::atomic<bool> started;
std::map<std::uint32_t, std::uint64_t> busy_until;
std::int64_t last_grid = 0;

std::uint64_t length_of(std::string_view name) {
  return name.starts_with("slow") ? 1'500'000'000 : name == "hang" ? 3'600'000'000'000 : 300;
}

std::int64_t submit(Work work, CUstream stream, std::uint32_t correlation) {
  const std::lock_guard lock(mutex);
  work.stream = 7 + reinterpret_cast<std::uintptr_t>(stream);
  work.correlation = correlation;
  work.grid_id = work.name != nullptr ? ++last_grid : 0;
  work.start = std::max(now(), busy_until[work.stream]);
  busy_until[work.stream] = work.end = work.start + length_of(work.name ? work.name : "");
  if (const Tool* tool = stand_in_tool) tool->on_work(work);
  return work.grid_id;
}

// A session reads the GPU's timer through a mailbox of 64-bit words.
void answer_with_time(std::uint64_t* mailbox) {
  mailbox[9] =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  mailbox[8] = 1;
}

CUresult copy(void* to, const void* from, std::size_t size, CUpti_ActivityMemcpyKind direction,
              CUstream stream, const Call& call) {
  if (to != nullptr) std::memcpy(to, from, size);
  submit({.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = size, .direction = direction}, stream,
         call.correlation());
  return CUDA_SUCCESS;
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

CUresult run_kernel(CUfunction function, Work work, CUstream stream, std::uint32_t correlation,
                    void** arguments) {
  if (function->of_kernel != nullptr) function = function->of_kernel;
  const int most_shared = function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
  if (int(work.shared_bytes) > std::max(most_shared, 48 << 10)) return CUDA_ERROR_INVALID_VALUE;
  if (is_planted("STAND_IN_FAILS", *function)) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  work.name = function->name.c_str();
  load_kernel(work.name);
  const std::int64_t grid = submit(work, stream, correlation);
  if (function->name == "accelscope_clock") {
    answer_with_time(*static_cast<std::uint64_t**>(arguments[0]));
  } else if (stand_in_on_kernel != nullptr) {
    stand_in_on_kernel(function, arguments, grid);
  }
  return CUDA_SUCCESS;
}

}  // namespace stand_in

using namespace stand_in;

extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    if (void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr) {
      reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
    }
    started = true;
  });
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "Stand-in GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice /*device*/) {
  std::memset(uuid->bytes, 0x11, sizeof uuid->bytes);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** arguments, void** extra) {
  DRIVER_CALL_OF(function->name.c_str(), cuLaunchKernel, function, x, y, z, block_x, block_y,
                 block_z, shared, stream, arguments, extra);
  call.result = run_kernel(parameters.f, {.grid = x, .block = block_x, .shared_bytes = shared},
                           stream, call.correlation(), parameters.kernelParams);
  return call.end();
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned x, unsigned y, unsigned z,
                                   unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared, CUstream stream, void** arguments) {
  DRIVER_CALL_OF(function->name.c_str(), cuLaunchCooperativeKernel, function, x, y, z, block_x,
                 block_y, block_z, shared, stream, arguments);
  call.result =
      run_kernel(parameters.f, {.grid = x}, stream, call.correlation(), parameters.kernelParams);
  return call.end();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  DRIVER_CALL_OF(function->name.c_str(), cuLaunchKernelEx, config, function, arguments, extra);
  call.result = run_kernel(parameters.f, {.grid = config->gridDimX}, config->hStream,
                           call.correlation(), parameters.kernelParams);
  return call.end();
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemcpyHtoDAsync_v2, to, from, size, stream);
  return copy(pointer(to), from, size, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, stream, call);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemcpyDtoHAsync_v2, to, from, size, stream);
  return copy(to, pointer(from), size, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, stream, call);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemcpyDtoDAsync_v2, to, from, size, stream);
  return copy(pointer(to), pointer(from), size, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, stream, call);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemsetD8Async, to, value, size, stream);
  if (to != 0) std::memset(pointer(to), value, size);
  submit({.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = size}, stream, call.correlation());
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  DRIVER_CALL(cuStreamSynchronize, stream);
  std::unique_lock lock(mutex);
  const std::uint64_t end = busy_until[7 + reinterpret_cast<std::uintptr_t>(stream)];
  lock.unlock();
  while (now() <= end) std::this_thread::sleep_for(std::chrono::microseconds(50));
  return CUDA_SUCCESS;
}

/// What cudaLaunchKernel does: a question, then the driver's call under its own correlation id.
void stand_in_runtime_launch(CUfunction function, unsigned count) {
  for (; count != 0; --count) {
    {
      const Call question(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020,
                          "cudaGetDevice", nullptr);
    }
    const Call call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                    "cudaLaunchKernel", nullptr);
    runtime_correlation = call.correlation();
    cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);
    runtime_correlation = 0;
  }
}
}
