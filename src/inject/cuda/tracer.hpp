#pragma once

namespace accelscope::inject {

/// For a program that starts to record after the driver has passed its chance to load us.
void attach_if_cuda_has_started();

}  // namespace accelscope::inject
