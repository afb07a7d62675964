// What the ICD loader calls in a library that OPENCL_LAYERS names.

#include "inject/opencl/layer.hpp"

#include <algorithm>

#include "inject/interface.hpp"

namespace accelscope::inject::cl {

ACCELSCOPE_ENTRY_POINT Result clGetLayerInfo(unsigned which, std::size_t size, void* value,
                                             std::size_t* used) {
  constexpr std::array<unsigned, 1> kVersion{100};
  if (which == kLayerVersion) return answer(std::as_bytes(std::span(kVersion)), size, value, used);
  if (which == kLayerName) return answer(std::as_bytes(std::span("accelscope")), size, value, used);
  return kInvalidValue;
}

ACCELSCOPE_ENTRY_POINT Result clInitLayer(unsigned count, void (*const* target)(), unsigned* used,
                                          void (*const** table)()) {
  // There is one table below us, so a second loader in the process goes without the layer.
  if (target == nullptr || used == nullptr || table == nullptr || is_installed())
    return kInvalidValue;
  *used = std::min<unsigned>(count, below.size());
  std::copy_n(target, *used, below.begin());
  layer = below;
  install_queues();
  install_commands();
  install_buffers();
  *table = layer.data();
  return opencl::kSuccess;
}

bool is_installed() { return layer[slot::clGetCommandQueueInfo] != nullptr; }

}  // namespace accelscope::inject::cl
