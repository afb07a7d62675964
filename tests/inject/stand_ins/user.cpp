// What a user's libraries do: NVTX ranges, and a profiler that is linked to CUPTI as PyTorch's is.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <thread>

#include "driver.hpp"

namespace {

std::atomic<int> kernels;
std::atomic<int> callbacks;
CUpti_SubscriberHandle subscriber = nullptr;

// Nothing like any real clock, so that a record on another shows.
constexpr std::uint64_t kEpoch = 1'000'000'000'000'000'000;
std::uint64_t own_clock() { return stand_in::now() + kEpoch; }

void request(std::uint8_t** buffer, std::size_t* size, std::size_t* records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(*size = 4096));
  *records = 0;
}

void complete(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == 0;) {
    kernels +=
        reinterpret_cast<CUpti_ActivityKernel10*>(record)->start > stand_in::now() + kEpoch / 2;
  }
  std::free(buffer);
}

void on_callback(void*, CUpti_CallbackDomain, CUpti_CallbackId id, const void* data) {
  callbacks += id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel &&
               static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_EXIT;
}

}  // namespace

extern "C" {

int start_profiler() {
  kernels = callbacks = 0;
  return cuptiSubscribe(&subscriber, on_callback, nullptr) |
         cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) |
         cuptiActivityRegisterTimestampCallback(own_clock) |
         cuptiActivityRegisterCallbacks(request, complete) |
         cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

/// The kernels that it saw, if it had a callback for each.
int stop_profiler(int finalizes) {
  cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cuptiEnableDomain(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  cuptiUnsubscribe(subscriber);
  if (finalizes != 0) cuptiFinalize();
  return kernels == callbacks ? kernels.load() : -1;
}

int push_range(const char* name) { return nvtxRangePushA(name); }
int pop_range() { return nvtxRangePop(); }

void every_kind_of_range() {
  nvtxMarkW(L"mark é");
  const nvtxRangeId_t started = nvtxRangeStartA("started");
  std::thread([=] { nvtxRangeEnd(started); }).join();
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "AllReduce");
  nvtxDomainRangePushEx(domain, &attributes);
  nvtxRangePushA("crossing");
  nvtxDomainRangePop(domain);
  nvtxRangePop();
}

/// Only a caller in this library, which is linked to CUPTI, finds it next.
int finds_next_cupti() { return dlsym(RTLD_NEXT, "cuptiGetVersion") != nullptr ? 1 : 0; }
}
