#include "drivers/cuda_modules.hpp"

#include "drivers/bind.hpp"

namespace accelscope::cuda {

const ModuleDriver& module_driver() {
  constexpr Result kNotFound = 500;
  static const ModuleDriver loaded = [] {
    ModuleDriver api{driver()};
    const DynamicLibrary library("libcuda.so.1");
#define ACCELSCOPE_BIND(name, ...) bind_or<kNotFound>(library, #name, api.name);
    ACCELSCOPE_CUDA_MODULE_FUNCTIONS(ACCELSCOPE_BIND)
#undef ACCELSCOPE_BIND
    return api;
  }();
  return loaded;
}

}  // namespace accelscope::cuda
