// Usage: timeline_bench [overhead] [durations] [throughput] [values] [files] [demo]
//                       [KEY=VALUE...]
// The keys are threads and kernels (another build of kernels.cu).

#include <fmt/core.h>

#include <set>

#include "benchmarks.hpp"
#include "core/input_file.hpp"
#include "recording/cuda_device.hpp"

namespace accelscope::embedded {
std::string_view bench_kernels();
}

int main(int argc, char** argv) try {
  using namespace accelscope;
  if (!cuda::unavailable_reason().empty() || embedded::bench_kernels().empty()) {
    fmt::print(
        "The timeline benchmarks are skipped: they need an NVIDIA GPU and a build with nvcc.\n");
    return 0;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  SessionOptions options;
  std::string image(embedded::bench_kernels());
  std::set<std::string> parts;
  for (const std::string argument : std::span(argv + 1, argc - 1)) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      parts.insert(argument);
    } else if (argument.starts_with("kernels=")) {
      image = read_file(argument.substr(equals + 1), 1 << 28);
    } else {
      options.drain_threads = std::stoul(argument.substr(equals + 1));
    }
  }
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };

  const cuda::Program program(0, image);
  fmt::print("{}\n\n", recording::find_cuda_device("").name);
  if (wanted("throughput")) bench::measure_throughput(options);
  if (wanted("overhead")) bench::measure_overhead(program, options);
  if (wanted("durations")) bench::measure_durations(program, options);
  if (wanted("files")) bench::measure_files(program, options);
  if (wanted("values")) bench::measure_debug_values(program, options);
  if (wanted("demo")) bench::measure_demo(options);
} catch (const std::exception& error) {
  fmt::print(stderr, "timeline_bench: {}\n", error.what());
  return 1;
}
