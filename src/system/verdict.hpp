#pragma once

#include "accelscope/machine.hpp"

namespace accelscope {

/// Gives the device its verdict and reasons, by the rules that hold for every vendor.
/// `hang`, if given, is why some of its readings never came.
void judge(DeviceInfo& device, const Unknown* hang);

}  // namespace accelscope
