#include "drivers/cuda.hpp"

#include "core/cleanup.hpp"
#include "worker/arena.hpp"

namespace accelscope::worker {
namespace {

using cuda::check;

cuda::Address address_of(Place place) { return reinterpret_cast<cuda::Address>(place.address()); }

// The primary context is the one that PyTorch and CuPy use, so they can share our buffers.
class CudaArena final : public Arena {
 public:
  explicit CudaArena(int ordinal) : context_(ordinal) {
    enter();
    cleanup_.add([this] { api_.cuCtxSetCurrent(nullptr); });
    check(api_.cuStreamCreate(&stream_, cuda::kStreamNonBlocking), "creating a stream");
    cleanup_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    native = {Runtime::cuda, ordinal, context_.get(), stream_};
    if (context_.attribute(cuda::kMemoryPoolsSupported) == 0) return;

    const cuda::PoolProperties properties{.device = context_.device()};
    check(api_.cuMemPoolCreate(&pool_, &properties), "creating a memory pool");
    cleanup_.add([this] { api_.cuMemPoolDestroy(pool_); });
    std::uint64_t keep_all = UINT64_MAX;
    check(api_.cuMemPoolSetAttribute(pool_, cuda::kPoolReleaseThreshold, &keep_all),
          "setting up the memory pool");
  }

  DeviceMemoryInfo memory_info() override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(api_.cuMemGetInfo_v2(&free, &total), "cuMemGetInfo");
    return {free, total};
  }

  void* allocate(std::uint64_t size) override {
    if (size > total_bytes()) return nullptr;
    cuda::Address address = 0;
    const cuda::Result result = pool_ != nullptr
                                    ? api_.cuMemAllocFromPoolAsync(&address, size, pool_, stream_)
                                    : api_.cuMemAlloc_v2(&address, size);
    if (result == cuda::kOutOfMemory) return nullptr;
    complete(result, "allocating");
    return reinterpret_cast<void*>(address);
  }

  void release(void* block, std::uint64_t /*size*/) override {
    const cuda::Address address = address_of({block});
    complete(pool_ != nullptr ? api_.cuMemFreeAsync(address, stream_) : api_.cuMemFree_v2(address),
             "freeing");
  }

  void write(Place to, std::string_view from) override {
    complete(api_.cuMemcpyHtoDAsync_v2(address_of(to), from.data(), from.size(), stream_),
             "copying to the device");
  }

  void read(std::span<char> to, Place from) override {
    complete(api_.cuMemcpyDtoHAsync_v2(to.data(), address_of(from), to.size(), stream_),
             "copying from the device");
  }

  void copy(Place to, Place from, std::uint64_t size) override {
    complete(api_.cuMemcpyDtoDAsync_v2(address_of(to), address_of(from), size, stream_),
             "copying on the device");
  }

  // Where the driver refuses, copies are only slower.
  void pin(std::span<char> host) override {
    if (api_.cuMemHostRegister_v2(host.data(), host.size(), 0) != cuda::kSuccess) return;
    cleanup_.add([this, host] { api_.cuMemHostUnregister(host.data()); });
  }

  // Frameworks launch on streams of their own, so waiting for ours would not do.
  void finish_task() override {
    enter();
    check(api_.cuCtxSynchronize(), "waiting for the task's kernels");
  }

  std::optional<std::uint64_t> pool_bytes() override {
    if (pool_ == nullptr) return {};
    std::uint64_t bytes = 0;
    check(api_.cuMemPoolGetAttribute(pool_, cuda::kPoolReservedBytes, &bytes),
          "reading the memory pool's size");
    return bytes;
  }

  void trim_pool() override {
    if (pool_ != nullptr) check(api_.cuMemPoolTrimTo(pool_, 0), "trimming the memory pool");
  }

 private:
  void enter() { check(api_.cuCtxSetCurrent(context_.get()), "entering the CUDA context"); }

  void complete(cuda::Result result, std::string_view action) {
    check(result, action);
    check(api_.cuStreamSynchronize(stream_), action);
  }

  std::uint64_t total_bytes() {
    if (total_ == 0) total_ = memory_info().total;
    return total_;
  }

  const cuda::Driver& api_ = cuda::driver();
  cuda::PrimaryContext context_;
  cuda::Stream stream_ = nullptr;
  cuda::Pool pool_ = nullptr;  // Some virtual GPUs have none.
  std::uint64_t total_ = 0;
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<Arena> open_cuda(int ordinal) { return std::make_unique<CudaArena>(ordinal); }

}  // namespace accelscope::worker
