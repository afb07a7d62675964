#pragma once

#include <string>

#include "accelscope/trace.hpp"

namespace accelscope::report {

/// Each ledger at some hundreds of moments, by owner and by stack. web/ledger.js reads the result.
[[nodiscard]] std::string ledgers_json(trace::Reader& reader);

}  // namespace accelscope::report
