#pragma once

#include "inject/cuda/memory.hpp"
#include "inject/interface.hpp"

namespace accelscope::inject {

/// The library of twins, loaded when first asked for. Null, with a warning, if it cannot be.
[[nodiscard]] const TwinsLibrary* load_twins(CudaMemory& memory);

/// These do nothing unless it has been loaded.
void stop_twins(const char* folder);
void teach_twins(const void* function, const char* name, const void* image);

}  // namespace accelscope::inject
