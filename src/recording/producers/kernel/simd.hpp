#pragma once

// Builds a function for AVX2 too, and chooses at load time. ThreadSanitizer cannot follow that.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define ACCELSCOPE_HAS_SIMD_CLONES 1
#define ACCELSCOPE_SIMD_CLONES __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define ACCELSCOPE_HAS_SIMD_CLONES 0
#define ACCELSCOPE_SIMD_CLONES
#endif
