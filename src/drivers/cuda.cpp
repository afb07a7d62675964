#include "drivers/cuda.hpp"

#include "core/fail.hpp"
#include "drivers/bind.hpp"

namespace accelscope::cuda {
namespace {

constexpr Result kNotFound = 500;

std::string describe(const Driver& api, Result result) {
  const char* text = nullptr;
  api.cuGetErrorString(result, &text);
  return fmt::format("{} (CUDA error {})", text != nullptr ? text : "unknown error", result);
}

struct Loaded {
  Loaded() {
    const DynamicLibrary library("libcuda.so.1");
    if (!library) {
      reason = library.error();
      return;
    }
#define ACCELSCOPE_BIND(name, ...) bind_or<kNotFound>(library, #name, api.name);
    ACCELSCOPE_CUDA_FUNCTIONS(ACCELSCOPE_BIND)
#undef ACCELSCOPE_BIND
    if (const Result result = api.cuInit(0)) reason = "cuInit: " + describe(api, result);
  }

  Driver api;
  std::string reason;
};

// Never destroyed, so that other static objects can use the driver while the program exits.
const Loaded& loaded() {
  static const Loaded* const instance = new Loaded;
  return *instance;
}

}  // namespace

const std::string& unavailable_reason() { return loaded().reason; }

const Driver& driver() {
  if (!unavailable_reason().empty()) {
    fail(ErrorCode::unsupported, "CUDA is not available: {}", unavailable_reason());
  }
  return loaded().api;
}

void check(Result result, std::string_view action) {
  if (result != kSuccess) fail(ErrorCode::driver, "{}: {}", action, describe(driver(), result));
}

PrimaryContext::PrimaryContext(int ordinal) {
  check(driver().cuDeviceGet(&device_, ordinal), fmt::format("cuda:{}", ordinal));
  check(driver().cuDevicePrimaryCtxRetain(&context_, device_), "opening a CUDA context");
}

PrimaryContext::~PrimaryContext() { loaded().api.cuDevicePrimaryCtxRelease_v2(device_); }

int PrimaryContext::attribute(int which) const {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device_), "reading a CUDA device attribute");
  return value;
}

ContextGuard::ContextGuard(const PrimaryContext& context) {
  check(driver().cuCtxPushCurrent_v2(context.get()), "entering a CUDA context");
}

ContextGuard::~ContextGuard() {
  Context previous = nullptr;
  loaded().api.cuCtxPopCurrent_v2(&previous);
}

}  // namespace accelscope::cuda
