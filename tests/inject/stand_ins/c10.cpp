// The two reports that PyTorch's allocator makes, under their real names.

#include <cstddef>
#include <cstdint>

extern "C" {
int stand_in_reports = 0;
}

namespace c10 {

struct Device {
  std::int8_t type, index;
};

void reportMemoryUsageToProfiler(void*, std::int64_t, std::size_t, std::size_t, Device) {
  ++stand_in_reports;
}
void reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device) {
  ++stand_in_reports;
}

}  // namespace c10
