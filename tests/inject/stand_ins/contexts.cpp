// What a session asks of the stand-in driver: one context, on a small GPU whose clock is 1 GHz.

#include <map>

#include "calls.hpp"

extern "C" {

/// The stream that is being captured, and how often a stream was made to wait for an event.
CUstream stand_in_capturing = nullptr;
int stand_in_event_waits = 0;

CUresult cuGetErrorString(CUresult /*result*/, const char** text) {
  *text = "the stand-in refused";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  std::map<int, int> values{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
                            {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 2},
                            {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
                            {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'000'000}};
  *value = values[which];
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = stand_in::kDeviceBytes;
  *free = 512 << 20;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = stand_in::context();
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream /*stream*/, CUcontext* context) {
  return cuCtxGetCurrent(context);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  *status = stream != nullptr && stream == stand_in_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                              : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  *event = reinterpret_cast<CUevent>(&stand_in_event_waits);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) {
  ++stand_in_event_waits;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent /*event*/, CUstream /*stream*/) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext* /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
}
