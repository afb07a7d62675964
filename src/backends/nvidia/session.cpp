#include "backends/nvidia/session.hpp"

#include <pthread.h>

namespace accelscope::nvidia {
namespace {

std::atomic<bool> started = false;
std::atomic<unsigned> session = 0;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { started = false; });

}  // namespace

nvml::Result start(const nvml::Library& api) {
  unsigned count = 0;
  if (started && api.nvmlDeviceGetCount_v2(&count) != nvml::kUninitialized) return nvml::kSuccess;
  const nvml::Result result = api.nvmlInit_v2();
  if (result == nvml::kSuccess) ++session;
  started = result == nvml::kSuccess;
  return result;
}

unsigned session_number() { return session; }

LastingHandle::LastingHandle(const nvml::Library& api, nvml::Handle handle, std::string uuid)
    : api_(api), uuid_(std::move(uuid)), handle_(handle), session_(session.load()) {}

nvml::Handle LastingHandle::get() const {
  if ((started && session_ == session) || start(api_) != nvml::kSuccess) return handle_;
  const unsigned now = session;
  nvml::Handle fresh = nullptr;
  if (api_.nvmlDeviceGetHandleByUUID(uuid_.c_str(), &fresh) == nvml::kSuccess) {
    handle_ = fresh;
    session_ = now;
  }
  return handle_;
}

}  // namespace accelscope::nvidia
