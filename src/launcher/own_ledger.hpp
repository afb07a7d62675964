#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "accelscope/ledger.hpp"

namespace accelscope::launcher {

/// This process's ledger as it stands, in the form of a trace. The first call starts the ledger.
[[nodiscard]] std::string ledger_snapshot(const std::filesystem::path& programs);

[[nodiscard]] std::vector<DeviceLedger> read_snapshot(std::string_view snapshot);

}  // namespace accelscope::launcher
