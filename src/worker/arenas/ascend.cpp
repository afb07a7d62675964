#include "core/fail.hpp"
#include "drivers/acl.hpp"
#include "worker/arena.hpp"

namespace accelscope::worker {
namespace {

void check(acl::Result result, const char* call) {
  if (result != acl::kSuccess) fail(ErrorCode::driver, "{}: ACL error {}", call, result);
}

// It never resets the device or ends ACL: the rest of the process may be using both.
class AscendArena final : public Arena {
 public:
  AscendArena(const acl::Library& api, int ordinal) : api_(api) {
    native = {Runtime::ascend, ordinal};
    const acl::Result started = api_.aclInit(nullptr);
    if (started != acl::kRepeatInitialize) check(started, "aclInit");
    check(api_.aclrtSetDevice(ordinal), "aclrtSetDevice");
  }

  DeviceMemoryInfo memory_info() override {
    std::size_t free = 0;
    std::size_t total = 0;
    // Inference chips have DDR alone.
    for (const int kind : {acl::kHbmMemory, acl::kDdrMemory}) {
      check(api_.aclrtGetMemInfo(kind, &free, &total), "aclrtGetMemInfo");
      if (total != 0) return {free, total};
    }
    fail(ErrorCode::unsupported, "aclrtGetMemInfo tells no size for this device");
  }

  [[nodiscard]] std::uint64_t footprint(std::uint64_t size) const override {
    const std::uint64_t padded = Arena::footprint(size + acl::kPaddingBytes);
    return padded > acl::kHugePageBytes / 2 ? round_up(padded, acl::kHugePageBytes) : padded;
  }

  void* allocate(std::uint64_t size) override {
    void* block = nullptr;
    const acl::Result result =
        api_.aclrtMalloc(&block, size - acl::kPaddingBytes, acl::kHugePagesFirst);
    if (result == acl::kOutOfMemory || result == acl::kDeviceOutOfMemory) return nullptr;
    check(result, "aclrtMalloc");
    return block;
  }

  void release(void* block, std::uint64_t /*size*/) override {
    check(api_.aclrtFree(block), "aclrtFree");
  }
  void write(Place to, std::string_view from) override {
    transfer(to.address(), from.data(), from.size(), acl::kHostToDevice);
  }
  void read(std::span<char> to, Place from) override {
    transfer(to.data(), from.address(), to.size(), acl::kDeviceToHost);
  }
  void copy(Place to, Place from, std::uint64_t size) override {
    transfer(to.address(), from.address(), size, acl::kDeviceToDevice);
  }

  void finish_task() override {
    std::int32_t current = -1;
    if (api_.aclrtGetDevice(&current) != acl::kSuccess || current != native.ordinal) {
      check(api_.aclrtSetDevice(native.ordinal), "aclrtSetDevice");
    }
    check(api_.aclrtSynchronizeDevice(), "aclrtSynchronizeDevice");
  }

 private:
  void transfer(void* to, const void* from, std::size_t size, int kind) {
    check(api_.aclrtMemcpy(to, size, from, size, kind), "aclrtMemcpy");
  }

  const acl::Library& api_;
};

}  // namespace

std::unique_ptr<Arena> open_ascend(int ordinal) {
  std::string error;
  const acl::Library* api = acl::load(error);
  if (api == nullptr) fail(ErrorCode::unsupported, "AscendCL is not available: {}", error);
  return std::make_unique<AscendArena>(*api, ordinal);
}

}  // namespace accelscope::worker
