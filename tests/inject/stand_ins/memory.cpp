// The stand-in driver's memory. A context takes 400 MiB, blocks come in pages of 2 MiB, and a pool
// keeps multiples of 32 MiB. The device has 8 GiB.

#include <sys/mman.h>

#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "calls.hpp"

namespace {

constexpr std::int64_t kMebibyte = 1 << 20;

struct Block {
  std::int64_t bytes = 0;
  int references = 1;
};

std::mutex mutex;
std::map<std::uint64_t, Block> blocks;
std::map<std::uint64_t, std::uint64_t> mappings;
std::set<std::string_view> launched;
// The first 64 GiB of addresses are real memory, which takes room only where it is written.
auto next_address =
    reinterpret_cast<std::uint64_t>(mmap(nullptr, std::size_t{64} << 30, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
std::int64_t pool_live = 0;
std::int64_t pool_reserved = 0;
std::size_t stack_limit = 1024;
std::atomic<bool> has_context;

std::int64_t round_up(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

template <class Name>
CUresult take(stand_in::Call& call, Name* name, std::int64_t size, std::size_t on_host = 0) {
  const std::lock_guard lock(mutex);
  size = round_up(size, 2 * kMebibyte);
  if (stand_in_bytes + size > stand_in::kDeviceBytes) return call.result = CUDA_ERROR_OUT_OF_MEMORY;
  stand_in_bytes += size;
  blocks[next_address] = {size};
  std::memcpy(name, &next_address, sizeof next_address);
  next_address += size + round_up(on_host + 1, kMebibyte);
  return CUDA_SUCCESS;
}

CUresult give_back(std::uint64_t name) {
  const std::lock_guard lock(mutex);
  Block& block = blocks.at(name);
  if (--block.references == 0) stand_in_bytes -= blocks.extract(name).mapped().bytes;
  return CUDA_SUCCESS;
}

void reserve_for_pool(std::int64_t bytes) {
  stand_in_bytes += bytes - std::exchange(pool_reserved, bytes);
}

}  // namespace

void stand_in::load_kernel(std::string_view name) {
  if (!has_context) return;
  const std::lock_guard lock(mutex);
  if (!launched.insert(name).second) return;
  if (name == "long") stand_in_bytes += 6 * kMebibyte;
  if (name != "deep") return;
  stand_in_bytes += 1000 * kMebibyte;
  stack_limit = 8192;
}

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  DRIVER_CALL(cuDevicePrimaryCtxRetain, context, device);
  *context = stand_in::context();
  if (!has_context.exchange(true)) stand_in_bytes += 400 * kMebibyte;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  DRIVER_CALL(cuDevicePrimaryCtxReset_v2, device);
  const std::lock_guard lock(mutex);
  has_context = false;
  stand_in_bytes = 0;
  blocks.clear();
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* /*flags*/, int* active) {
  *active = has_context ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 0;
  return has_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetLimit(std::size_t* limit, CUlimit which) {
  *limit = which == CU_LIMIT_STACK_SIZE ? stack_limit : 0;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  DRIVER_CALL(cuStreamCreate, stream, flags);
  return take(call, stream, 1);
}

CUresult cuStreamDestroy(CUstream stream) {
  DRIVER_CALL(cuStreamDestroy_v2, stream);
  return give_back(reinterpret_cast<std::uintptr_t>(stream));
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  DRIVER_CALL(cuMemAlloc_v2, address, size);
  return take(call, address, size);
}

CUresult cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t width,
                         std::size_t height, unsigned element) {
  DRIVER_CALL(cuMemAllocPitch_v2, address, pitch, width, height, element);
  *pitch = round_up(width, 512);
  return take(call, address, *pitch * height);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t size, unsigned flags) {
  DRIVER_CALL(cuMemAllocManaged, address, size, flags);
  return take(call, address, 0);
}

CUresult cuMemHostAlloc(void** address, std::size_t size, unsigned flags) {
  DRIVER_CALL(cuMemHostAlloc, address, size, flags);
  return take(call, address, 0, size);
}

CUresult cuMemFree(CUdeviceptr address) {
  DRIVER_CALL(cuMemFree_v2, address);
  return give_back(address);
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  DRIVER_CALL(cuArrayCreate_v2, array, shape);
  return take(call, array, shape->Width * shape->Height);
}

CUresult cuArrayDestroy(CUarray array) {
  DRIVER_CALL(cuArrayDestroy, array);
  return give_back(reinterpret_cast<std::uintptr_t>(array));
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t size,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  DRIVER_CALL(cuMemCreate, handle, size, properties, flags);
  return take(call, handle, size);
}

CUresult cuMemMap(CUdeviceptr address, std::size_t size, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  DRIVER_CALL(cuMemMap, address, size, offset, handle, flags);
  ++blocks.at(mappings[address] = handle).references;
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t size) {
  DRIVER_CALL(cuMemUnmap, address, size);
  return give_back(mappings.extract(address).mapped());
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  DRIVER_CALL(cuMemRelease, handle);
  return give_back(handle);
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice /*device*/) {
  *pool = reinterpret_cast<CUmemoryPool>(&pool_live);
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute which, void* value) {
  const std::lock_guard lock(mutex);
  *static_cast<std::int64_t*>(value) =
      which == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ? pool_reserved : 0;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t size, CUstream stream) {
  DRIVER_CALL(cuMemAllocAsync, address, size, stream);
  const std::lock_guard lock(mutex);
  blocks[*address = next_address++].bytes = size;
  reserve_for_pool(std::max(pool_reserved, round_up(pool_live += size, 32 * kMebibyte)));
  return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  DRIVER_CALL(cuMemFreeAsync, address, stream);
  const std::lock_guard lock(mutex);
  pool_live -= blocks.extract(address).mapped().bytes;
  return CUDA_SUCCESS;
}

/// As a wait for a stream may, with no call that says so.
void stand_in_trim_pool() {
  const std::lock_guard lock(mutex);
  reserve_for_pool(round_up(pool_live, 32 * kMebibyte));
}

void stand_in_churn(int count) {
  for (CUdeviceptr address = 0; count != 0; --count) {
    cuMemAllocAsync(&address, 256, nullptr);
    cuMemFreeAsync(address, nullptr);
  }
}
}
