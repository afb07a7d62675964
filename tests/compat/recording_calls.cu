#include "recording_calls.hpp"

extern "C" __global__ void every_call_kernel(unsigned long long handle) {
  every_call(accelscope::Timeline{handle});
}
