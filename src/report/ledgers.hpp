#pragma once

#include "accelscope/trace.hpp"
#include "report/json.hpp"

namespace accelscope::report {

/// Each ledger at some hundreds of moments, by owner and by stack. web/ledger.js reads the result.
[[nodiscard]] Json ledgers_json(trace::Reader& reader);

}  // namespace accelscope::report
