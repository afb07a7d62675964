// The host's memory, and simulated devices that keep their contents in it.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "worker/arena.hpp"
#include "worker/staging.hpp"

namespace accelscope::worker {
namespace {

constexpr std::uint64_t kSmallestMapping = 256 << 10;
constexpr std::size_t kAlignment = 256;  // As DLPack asks.

class MappedArena : public Arena {
 public:
  void release(void* block, std::uint64_t size) override {
    if (size < kSmallestMapping) {
      std::free(block);
    } else {
      munmap(block, size);
    }
  }
  void write(Place to, std::string_view from) override { copy_past_caches(to.address(), from); }
  void read(std::span<char> to, Place from) override {
    std::memcpy(to.data(), from.address(), to.size());
  }
  void copy(Place to, Place from, std::uint64_t size) override {
    std::memcpy(to.address(), from.address(), size);
  }

 protected:
  static void* map(std::uint64_t size, int flags) {
    if (size < kSmallestMapping) return std::aligned_alloc(kAlignment, size);
    void* block =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return block == MAP_FAILED ? nullptr : block;
  }
};

class HostArena final : public MappedArena {
 public:
  explicit HostArena(Device device) : device_(std::move(device)) {}

  DeviceMemoryInfo memory_info() override { return device_.memory_info(); }

  // Linux would promise more than it has, and kill a process later. So ask first, and take the
  // pages now, which also makes the next query see them.
  void* allocate(std::uint64_t size) override {
    if (size >= kSmallestMapping && size > memory_info().free) return nullptr;
    return map(size, MAP_POPULATE);
  }

 private:
  Device device_;
};

// Only the pages that are written take host memory.
class SimulatedArena final : public MappedArena {
 public:
  explicit SimulatedArena(DeviceMemoryInfo idle) : info_(idle) {}

  DeviceMemoryInfo memory_info() override { return info_; }

  void* allocate(std::uint64_t size) override {
    void* block = size <= info_.free ? map(size, MAP_NORESERVE) : nullptr;
    if (block != nullptr) info_.free -= size;
    return block;
  }

  void release(void* block, std::uint64_t size) override {
    MappedArena::release(block, size);
    info_.free += size;
  }

 private:
  DeviceMemoryInfo info_;
};

}  // namespace

std::unique_ptr<Arena> open_host(const Device& device) {
  return std::make_unique<HostArena>(device);
}

std::unique_ptr<Arena> open_simulated(const Device& device) {
  return std::make_unique<SimulatedArena>(device.memory_info());
}

}  // namespace accelscope::worker
