#pragma once

#include <algorithm>
#include <vector>

#include "accelscope/session.hpp"
#include "drivers/cuda_program.hpp"

namespace accelscope::bench {

void measure_overhead(const cuda::Program& program, const SessionOptions& options);
void measure_durations(const cuda::Program& program, SessionOptions options);
void measure_throughput(const SessionOptions& options);
void measure_debug_values(const cuda::Program& program, SessionOptions options);
void measure_files(const cuda::Program& program, SessionOptions options);
void measure_demo(SessionOptions options);

template <class T>
T median(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline const char* verdict(bool met) { return met ? "met" : "MISSED"; }

}  // namespace accelscope::bench
