#pragma once

#include <string>
#include <vector>

#include "accelscope/ledger.hpp"
#include "trace/analysis/memory.hpp"

namespace accelscope::views {

struct LedgerStyle {
  std::string moment;  ///< "at the peak".
  std::optional<std::int64_t> since_ns;
  std::size_t stacks = 10;
  std::size_t frames = 6;
  bool color = false;
};

[[nodiscard]] std::string ledger_text(const DeviceLedger& ledger, const LedgerStyle& style);
[[nodiscard]] std::string ledger_json(const std::vector<DeviceLedger>& ledgers,
                                      std::optional<std::int64_t> since_ns = {});

[[nodiscard]] std::string peaks_text(const std::vector<trace::PeakChange>& peaks, bool color);

}  // namespace accelscope::views
