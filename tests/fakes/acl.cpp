// AscendCL, which holds its callers to the real order: aclInit once, then aclrtSetDevice on each
// thread that asks about memory. Ordinal N's scope is acl.N.
#include "drivers/acl.hpp"

#include <atomic>

#include "script.hpp"

using namespace accelscope::acl;

namespace {
constexpr Result kNoContext = 107002;
std::atomic<bool> started = false;
thread_local int current = -1;
std::atomic<std::size_t> allocated = 0;
}  // namespace

extern "C" {

Result aclInit(const char* /*configuration*/) {
  FAKE_ENTER("acl");
  return started.exchange(true) ? kRepeatInitialize : kSuccess;
}

Result aclrtSetDevice(std::int32_t device) {
  if (!started) return kUninitialized;
  FAKE_ENTER("acl.%d", device);
  current = device;
  return kSuccess;
}

Result aclrtGetDevice(std::int32_t* device) {
  *device = current;
  return current < 0 ? kNoContext : kSuccess;
}

Result aclrtSynchronizeDevice() { return current < 0 ? kNoContext : kSuccess; }

// It pads and rounds as the real one does. A block's size is kept just before it.
Result aclrtMalloc(void** address, std::size_t size, int /*policy*/) {
  if (current < 0) return kNoContext;
  FAKE_ENTER("acl.%d", current);
  size = (size + 63) / 32 * 32;
  if (size > (1 << 20)) size = ((size - 1) | ((2 << 20) - 1)) + 1;
  if (size > script.number("free") - allocated) return kOutOfMemory;
  auto* block = static_cast<std::size_t*>(std::malloc(sizeof size + size));
  allocated += * block = size;
  *address = block + 1;
  return kSuccess;
}

Result aclrtFree(void* address) {
  if (current < 0) return kNoContext;
  std::size_t* block = static_cast<std::size_t*>(address) - 1;
  allocated -= *block;
  std::free(block);
  return kSuccess;
}

Result aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size, int kind) {
  if (current < 0) return kNoContext;
  if (size > room || kind < kHostToDevice || kind > kDeviceToDevice) return 100000;
  std::memcpy(to, from, size);
  return kSuccess;
}

Result aclrtGetMemInfo(int kind, std::size_t* free, std::size_t* total) {
  if (current < 0) return kNoContext;
  FAKE_ENTER("acl.%d", current);
  *free = kind == kHbmMemory ? script.number("free") - allocated : 0;
  *total = kind == kHbmMemory ? script.number("total") : 0;
  return kSuccess;
}
}
