// A kernel takes 300 ns, unless its name is "slow" (1.5 s) or "hang" (an hour).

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

std::atomic<const stand_in::Tool*> stand_in_tool;
std::atomic<std::int64_t> stand_in_bytes;

namespace stand_in {

std::atomic<std::uint32_t> last_correlation;
thread_local std::uint32_t runtime_correlation = 0;

namespace {

std::mutex mutex;
std::atomic<bool> started;
std::map<std::uint32_t, std::uint64_t> busy_until;
std::int64_t last_grid = 0;

std::uint64_t length_of(std::string_view name) {
  return name == "slow" ? 1'500'000'000 : name == "hang" ? 3'600'000'000'000 : 300;
}

void submit(Work work, CUstream stream, const Call& call) {
  const std::lock_guard lock(mutex);
  work.stream = 7 + reinterpret_cast<std::uintptr_t>(stream);
  work.correlation = call.correlation();
  work.grid_id = work.name != nullptr ? ++last_grid : 0;
  work.start = std::max(now(), busy_until[work.stream]);
  busy_until[work.stream] = work.end = work.start + length_of(work.name ? work.name : "");
  if (const Tool* tool = stand_in_tool) tool->on_work(work);
}

const char* name_of(CUfunction function) { return reinterpret_cast<const char*>(function); }

}  // namespace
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

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  DRIVER_CALL(cuModuleGetFunction, function, module, name);
  *function = reinterpret_cast<CUfunction>(strdup(name));
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** arguments, void** extra) {
  DRIVER_CALL(cuLaunchKernel, function, x, y, z, block_x, block_y, block_z, shared, stream,
              arguments, extra);
  call.set_symbol(name_of(function));
  load_kernel(name_of(function));
  submit({.name = name_of(function), .grid = x, .block = block_x, .shared_bytes = shared}, stream,
         call);
  return CUDA_SUCCESS;
}

/// The graph is a list of functions, with a null at its end.
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  DRIVER_CALL(cuGraphLaunch, graph, stream);
  for (const auto* node = reinterpret_cast<const CUfunction*>(graph); *node != nullptr; ++node) {
    submit({.name = name_of(*node), .graph = 2}, stream, call);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemcpyHtoDAsync_v2, to, from, size, stream);
  submit({.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
          .bytes = size,
          .direction = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
         stream, call);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemsetD8Async, to, value, size, stream);
  submit({.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = size}, stream, call);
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
