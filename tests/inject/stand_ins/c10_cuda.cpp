// Calls the reports from another library, as PyTorch's CUDA allocator does.

#include <cstddef>
#include <cstdint>

namespace c10 {
struct Device {
  std::int8_t type = 1, index = 0;
};
void reportMemoryUsageToProfiler(void*, std::int64_t, std::size_t, std::size_t, Device);
void reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device);
}  // namespace c10

extern "C" {
void tensor(void* address, std::int64_t change) {
  c10::reportMemoryUsageToProfiler(address, change, 0, 0, {});
}
void out_of_memory(std::int64_t size) { c10::reportOutOfMemoryToProfiler(size, 0, 0, {}); }
}
