#pragma once

#include <string>

#include "ptx/weaver.hpp"

namespace accelscope::ptx {

/// Turns the marks that accelscope.triton leaves in a kernel into the recorder's code. They look
/// like instructions, so that PTX that has not been through here cannot be assembled. A name is
/// "n" and its bytes in hexadecimal.
///
///   accelscope.record[.around] HANDLE;   `around` if warps of other partitions record too
///   accelscope.event KIND, NAME[, VALUE];
///   accelscope.lap SERIES, NAME;         ends the series' open scope, if any, and begins one
///   accelscope.end_laps SERIES, NAME;
///   accelscope.gather VALUE, CONDITION;  counts a lane's value if CONDITION is not 0
///   accelscope.gathered KIND, NAME, MASK_NAME, COUNT_NAME;    records the first, and starts anew
[[nodiscard]] std::string expand_marks(std::string_view ptx, const Routines& routines);

}  // namespace accelscope::ptx
