#pragma once

#include "bindings.hpp"

namespace accelscope::python {

void bind_opencl(nb::module_& module);

}  // namespace accelscope::python
