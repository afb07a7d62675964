#include "recording/own_streams.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "drivers/cuda_modules.hpp"

namespace accelscope::recording {

cuda::Stream make_own_stream() {
  const cuda::ModuleDriver& api = cuda::module_driver();
  cuda::Stream stream = nullptr;
  cuda::check(api.cuStreamCreate(&stream, cuda::kStreamNonBlocking), "creating a stream");
  const char* path = std::getenv("ACCELSCOPE_INJECT");
  void* injected = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* hide = injected != nullptr ? dlsym(injected, "accelscope_inject_hide_stream") : nullptr;
  if (cuda::Context context = nullptr;
      hide != nullptr && api.cuCtxGetCurrent(&context) == cuda::kSuccess) {
    reinterpret_cast<void (*)(void*, void*)>(hide)(context, stream);
  }
  return stream;
}

}  // namespace accelscope::recording
