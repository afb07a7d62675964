#include "workloads/runner.hpp"

#include "accelscope/error.hpp"
#include "core/text.hpp"
#include "drivers/cuda_program.hpp"
#include "recording/cuda_device.hpp"

namespace accelscope::workloads {
namespace {

constexpr std::string_view kOnCpu = "CPU threads, simulating warps";

Runner on_gpu(const std::string& selector) {
  const recording::CudaDevice device = recording::find_cuda_device(selector);
  return {device.ordinal, device.name};
}

}  // namespace

Runner choose_runner(const std::string& selector) {
  if (lowercase(trim(selector)) == "host") return {std::nullopt, std::string(kOnCpu)};
  if (!selector.empty()) return on_gpu(selector);
  try {
    Runner runner = on_gpu("");
    // Kept, so that the context that this trial opens is not opened a second time.
    static const cuda::PrimaryContext context(*runner.cuda_ordinal);
    const cuda::Program trial(*runner.cuda_ordinal, embedded::workload_kernels());
    return runner;
  } catch (const Error& error) {
    return {std::nullopt, std::string(kOnCpu) + ", since " + error.what()};
  }
}

}  // namespace accelscope::workloads
