// What a program that records itself calls. The drivers' entry points are with their producers.

#include "inject/cuda/tracer.hpp"
#include "inject/cuda/twins.hpp"
#include "inject/opencl/layer.hpp"
#include "inject/process.hpp"

namespace accelscope::inject {
namespace {

// The loader opens the drivers when it starts, which is also when it looks for layers.
void warn_if_opencl_was_missed() {
  if (cl::is_installed()) return;
  for (const stacks::Module& module : stacks::loaded_modules()) {
    for (const char* driver : {"libpocl", "libnvidia-opencl", "libamdocl", "libigdrcl",
                               "libintelocl", "libRusticl", "libMesaOpenCL"}) {
      if (!module.name().starts_with(driver)) continue;
      return Process::get().tables.warn(
          "OpenCL is not recorded: the program had begun to use it, or its loader takes no layers");
    }
  }
}

}  // namespace

ACCELSCOPE_ENTRY_POINT void accelscope_inject_start() {
  Process::get().start_recording();
  attach_if_cuda_has_started();
}

ACCELSCOPE_ENTRY_POINT void accelscope_inject_wait() { Process::get().wait_for_devices(); }

ACCELSCOPE_ENTRY_POINT void accelscope_inject_stop(const char* folder) {
  warn_if_opencl_was_missed();
  stop_twins(folder);
  Process::get().stop_recording(folder);
}

ACCELSCOPE_ENTRY_POINT void accelscope_inject_learn(const void* function, const char* name,
                                                    const void* image) {
  teach_twins(function, name, image);
}

ACCELSCOPE_ENTRY_POINT void accelscope_inject_ledger(const char* path) {
  Process::get().keep_ledger();
  attach_if_cuda_has_started();
  warn_if_opencl_was_missed();
  Process::get().write_ledger(path);
}

}  // namespace accelscope::inject
