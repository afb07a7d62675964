#include "backends/amd/amd.hpp"
#include "backends/ascend/ascend.hpp"
#include "backends/backend.hpp"
#include "backends/intel/intel.hpp"
#include "backends/nvidia/nvidia.hpp"
#include "backends/xdna/xdna.hpp"

namespace accelscope {

std::span<const Backend> backends() {
  static constexpr Backend all[] = {
      {"nvidia", "10de", "nvidia", "libnvidia-ml.so.1", nvidia::discover},
      {"amd", "1002", "amdgpu", nullptr, amd::discover},
      {"intel", "8086", "i915 xe", "libze_loader.so.1", intel::discover, intel::prepare},
      {"ascend", "19e5", nullptr, "libdcmi.so", ascend::discover},
      {"xdna", "1022", "amdxdna", nullptr, xdna::discover},
  };
  return all;
}

}  // namespace accelscope
