#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace accelscope::recording::cl {

/// recorder.cl and then `source`, in which each ACCELSCOPE_NAME("text") has become a number.
[[nodiscard]] std::string prepare_source(std::string_view source);

/// The text of a number given out above.
[[nodiscard]] std::string prepared_name(std::uint32_t number);

/// Whether any source of this process waits for its work-group.
[[nodiscard]] bool prepared_barriers();

}  // namespace accelscope::recording::cl
