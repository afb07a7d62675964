// Another process holds 1 GiB, and 1 GiB more at every other reading. With STAND_IN_CONTAINER it is
// still, and the ids are the host's.

#include "drivers/nvml.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "driver.hpp"

using namespace accelscope::nvml;

namespace {

const bool in_container = std::getenv("STAND_IN_CONTAINER") != nullptr;

unsigned long long others() {
  static std::atomic<unsigned> readings;
  return (in_container ? 1ULL : 1ULL + readings++ % 2) << 30;
}

}  // namespace

extern "C" {

Result nvmlInit_v2() { return kSuccess; }

Result nvmlDeviceGetHandleByUUID(const char* uuid, Handle* handle) {
  *handle = reinterpret_cast<Handle>(&stand_in_bytes);
  return std::string_view(uuid) == "GPU-11111111-1111-1111-1111-111111111111" ? kSuccess
                                                                              : kFunctionNotFound;
}

Result nvmlDeviceGetIndex(Handle /*device*/, unsigned* index) {
  *index = 0;
  return kSuccess;
}

Result nvmlDeviceGetMemoryInfo(Handle /*device*/, Memory* memory) {
  memory->used = stand_in_bytes + others();
  memory->free = stand_in::kDeviceBytes - stand_in_bytes;
  return kSuccess;
}

Result nvmlDeviceGetComputeRunningProcesses(Handle /*device*/, unsigned* count,
                                            ProcessInfoV1* list) {
  const auto own = static_cast<unsigned long long>(stand_in_bytes);
  list[0] = {static_cast<unsigned>(getppid()), others()};
  list[1] = {static_cast<unsigned>(getpid() + (in_container ? 1 << 24 : 0)), own};
  *count = own != 0 ? 2 : 1;
  return kSuccess;
}
}
