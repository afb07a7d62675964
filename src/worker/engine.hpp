#pragma once

#include <optional>
#include <string>

#include "worker/allocator.hpp"
#include "worker/message.hpp"
#include "worker/staging.hpp"

namespace accelscope::worker {

/// Carries out one device's requests, on the one thread that owns it. Both levels use it.
class Engine {
 public:
  /// A child's engine has a staging. A thread's is given the `host` side of each copy.
  explicit Engine(Staging* staging = nullptr) : staging_(staging) {}

  /// Any error becomes the reply. `resident` runs a task that names no library.
  [[nodiscard]] Message handle(const Message& request, const TaskFunction& resident,
                               std::span<char> host = {});

 private:
  [[nodiscard]] Message dispatch(const Message& request, const TaskFunction& resident,
                                 std::span<char> host);
  [[nodiscard]] Message transfer(const Message& request, std::span<char> host);
  [[nodiscard]] Message open(const Message& request);
  [[nodiscard]] Message run(const Message& request, const TaskFunction& resident);
  [[nodiscard]] DeviceMemoryInfo memory_info();
  [[nodiscard]] Allocator& allocator();
  [[nodiscard]] Place place(std::uint64_t id, std::uint64_t offset, std::uint64_t size);

  Staging* staging_;
  bool staging_pinned_ = false;
  int worker_id_ = 0;
  std::optional<Device> device_;
  std::optional<Allocator> allocator_;
  std::string why_no_allocator_;
};

}  // namespace accelscope::worker
