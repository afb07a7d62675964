#include <algorithm>

#include "bandwidth/bandwidth.hpp"
#include "core/cleanup.hpp"
#include "core/log.hpp"
#include "drivers/cuda_kernels.hpp"

namespace accelscope::embedded {
std::string_view bandwidth_kernels();
}

namespace accelscope::bandwidth {

std::vector<Rate> measure_cuda(int ordinal, std::uint64_t bytes) {
  using cuda::check;
  const cuda::Driver& api = cuda::driver();
  const cuda::PrimaryContext context(ordinal);
  const cuda::ContextGuard guard(context);
  Cleanup cleanup;
  cuda::Address buffers[2] = {};
  for (cuda::Address& buffer : buffers) {
    check(api.cuMemAlloc_v2(&buffer, bytes), "allocating a buffer");
    cleanup.add([&api, buffer] { api.cuMemFree_v2(buffer); });
  }
  // Several to a timing, so that launch and wait cost next to nothing.
  constexpr int kBatch = 16;
  const auto rate = [&](std::uint64_t moved, const std::function<cuda::Result()>& enqueue) {
    return best_rate(kBatch * moved, [&] {
      for (int i = 0; i < kBatch; ++i) check(enqueue(), "starting a pass");
      check(api.cuCtxSynchronize(), "running a pass");
    });
  };

  std::vector<Rate> rates;
  if (embedded::bandwidth_kernels().empty()) {
    log::warn("this build has no CUDA kernels, so only the runtime's copy is measured");
  } else {
    const cuda::Kernels kernels(embedded::bandwidth_kernels().data());
    const std::size_t words = bytes / 16;
    std::uint32_t pattern = kPattern;
    for (const std::string test : {"write", "read", "copy"}) {
      const std::string name = test + "_words";
      Rate& best = rates.emplace_back(Rate{test, 0});
      // The best shape differs by chip: {threads in a block, words for each thread}.
      for (const auto& shape : {std::pair(128U, 1U), {256U, 1U}, {512U, 1U}, {256U, 4U}}) {
        const auto blocks = static_cast<unsigned>(words / shape.first / shape.second);
        const double one = rate(test == "copy" ? 2 * bytes : bytes, [&] {
          return kernels.launch(nullptr, name.c_str(), blocks, shape.first, buffers[0], buffers[1],
                                words, pattern);
        });
        log::debug("{}, {} threads, {} words each: {:.1f} GB/s", test, shape.first, shape.second,
                   one / 1e9);
        best.bytes_per_second = std::max(best.bytes_per_second, one);
      }
    }
    check(api.cuMemcpyDtoH_v2(&pattern, buffers[1] + bytes - 4, 4), "reading the copy");
    check_copy(pattern);
  }
  rates.push_back({"runtime copy", rate(2 * bytes, [&] {
                     return api.cuMemcpyDtoDAsync_v2(buffers[1], buffers[0], bytes, nullptr);
                   })});
  return rates;
}

}  // namespace accelscope::bandwidth
