#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "benchmarks.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "workloads/matmul.hpp"
#include "workloads/selftest.hpp"

namespace accelscope::bench {
namespace {

std::uint64_t resident_bytes() {
  std::uint64_t size = 0;
  std::uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

double verified_rate(const SessionOptions& options, std::uint64_t events,
                     const std::function<void(std::uint64_t)>& progress = {}) {
  const workloads::SelftestResult result = workloads::run_selftest({0}, options, events, progress);
  if (!result.passed(events)) {
    fail(ErrorCode::driver, "verified {} of {} events, {} dropped", result.verified, events,
         result.stats.dropped);
  }
  return static_cast<double>(events) / result.seconds;
}

}  // namespace

void measure_throughput(const SessionOptions& options) {
  std::vector<std::uint64_t> memory;
  const double rate = verified_rate(options, 10'000'000'000,
                                    [&](std::uint64_t) { memory.push_back(resident_bytes()); });
  const std::uint64_t peak = *std::max_element(memory.begin(), memory.end());
  fmt::print("One kernel, 10 billion events, all verified in order: {:.2f} G events/s\n",
             rate / 1e9);
  fmt::print("Host memory: {} after 50 ms, {} at most, {}\n\n", format_bytes(memory.front()),
             format_bytes(peak), verdict(peak < 512 << 20));
}

void measure_demo(SessionOptions options) {
  options.path =
      std::filesystem::temp_directory_path() / fmt::format("accelscope-bench-{}.ascope", getpid());
  Session session(options);
  workloads::run_matmul({0}, session, 4096, 1);
  const SessionStats stats = session.close();
  const double size = static_cast<double>(stats.file_bytes) / static_cast<double>(stats.events);
  fmt::print("The demo: {:.2f} bytes an event, {} stalls, {}\n\n", size, stats.stalls,
             verdict(size <= 2.5));
  std::filesystem::remove(options.path);
}

}  // namespace accelscope::bench
