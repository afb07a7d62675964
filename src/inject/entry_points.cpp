// What a program that records itself calls. The drivers' entry points are with their producers.

#include "inject/cuda/tracer.hpp"
#include "inject/opencl/layer.hpp"
#include "inject/process.hpp"

namespace accelscope::inject {

ACCELSCOPE_ENTRY_POINT void accelscope_inject_start() {
  Process::get().start_recording();
  attach_if_cuda_has_started();
}

ACCELSCOPE_ENTRY_POINT void accelscope_inject_wait() { Process::get().wait_for_devices(); }

ACCELSCOPE_ENTRY_POINT void accelscope_inject_stop(const char* folder) {
  for (const stacks::Module& module : stacks::loaded_modules()) {
    if (module.name().starts_with("libOpenCL") && !cl::is_installed()) {
      Process::get().tables.warn(
          "OpenCL is not recorded: the program had begun to use it, or its loader takes no layers");
    }
  }
  Process::get().stop_recording(folder);
}

}  // namespace accelscope::inject
