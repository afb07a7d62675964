#pragma once

#include <string_view>

#include "trace/format/writer.hpp"

namespace accelscope::trace {

/// Adds XRT's aie_profile_*.csv as counters, or its aie_debug_*.csv as debug values.
/// Returns false if the text is neither.
[[nodiscard]] bool import_aie_results(std::string_view text, std::string_view file, Writer& writer);

}  // namespace accelscope::trace
