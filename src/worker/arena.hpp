#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "accelscope/device.hpp"
#include "core/units.hpp"

namespace accelscope::worker {

/// A place in a block. OpenCL's blocks are handles, so the two cannot be added up.
struct Place {
  void* block = nullptr;
  std::uint64_t offset = 0;

  [[nodiscard]] char* address() const { return static_cast<char*>(block) + offset; }
};

enum class Runtime { host, cuda, opencl, ascend };

/// What a task needs in order to use an arena's memory.
struct Native {
  Runtime runtime = Runtime::host;
  int ordinal = 0;
  void* context = nullptr;
  void* stream = nullptr;
};

/// One device's memory, through its own runtime. One thread makes, uses and destroys it, and each
/// call has taken effect when it returns.
class Arena {
 public:
  virtual ~Arena() = default;

  [[nodiscard]] virtual DeviceMemoryInfo memory_info() = 0;

  /// What a block for `size` bytes takes of the device. `allocate` is given such a number.
  [[nodiscard]] virtual std::uint64_t footprint(std::uint64_t size) const {
    return round_up(size, 512);
  }
  /// Null when there is no room.
  [[nodiscard]] virtual void* allocate(std::uint64_t size) = 0;
  virtual void release(void* block, std::uint64_t size) = 0;
  virtual void write(Place to, std::string_view from) = 0;
  virtual void read(std::span<char> to, Place from) = 0;
  virtual void copy(Place to, Place from, std::uint64_t size) = 0;

  /// Lets the device reach host memory directly, where it can. The memory outlives the arena.
  virtual void pin(std::span<char> /*host*/) {}

  /// Makes the device current again, and waits for whatever a task launched on it.
  virtual void finish_task() {}

  /// Where the driver pools released blocks: all that its pool holds, and a way to shrink it.
  [[nodiscard]] virtual std::optional<std::uint64_t> pool_bytes() { return {}; }
  virtual void trim_pool() {}

  Native native;
};

[[nodiscard]] std::unique_ptr<Arena> open_host(const Device& device);
[[nodiscard]] std::unique_ptr<Arena> open_simulated(const Device& device);
[[nodiscard]] std::unique_ptr<Arena> open_cuda(int ordinal);
[[nodiscard]] std::unique_ptr<Arena> open_ascend(int ordinal);
[[nodiscard]] std::unique_ptr<Arena> open_opencl(const Device& device, int ordinal);

/// Through the device's own runtime, or else OpenCL; the selector "opencl:N" always uses OpenCL.
/// Throws `unsupported` if no runtime sees the device.
[[nodiscard]] std::unique_ptr<Arena> open_arena(const Device& device, std::string_view selector);

}  // namespace accelscope::worker
