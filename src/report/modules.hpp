#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace accelscope::report {

/// The name and source of each script in web/. The build writes this function.
[[nodiscard]] std::vector<std::pair<std::string_view, std::string_view>> web_modules();

}  // namespace accelscope::report
