#pragma once

#ifdef __CUDACC__
#include "cuda_warp.hpp"
#else
#include "cpu_warp.hpp"
#endif

#define ACCELSCOPE_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define ACCELSCOPE_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
