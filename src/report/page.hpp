#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "accelscope/machine.hpp"
#include "accelscope/trace.hpp"

namespace accelscope::report {

/// What the page needs of a whole trace. The texts are JSON.
struct TraceOverview {
  std::string facts = "null";
  std::string timeline = "null";
  std::vector<std::string> warnings;
  std::int64_t longest_ns = 0;  ///< Of any scope or stall.
  trace::Summary summary;
};

/// `traces` is how many will share the page.
[[nodiscard]] TraceOverview read_overview(const std::filesystem::path& path,
                                          const trace::Progress& progress = {},
                                          std::size_t traces = 1);

/// A run that the page shows above its trace.
struct Baseline {
  TraceOverview trace;
  std::string diff = "null";
};

struct PageOptions {
  std::int64_t poll_ms = 0;  ///< How often the page asks its server for news, or 0.
  const Baseline* baseline = nullptr;
};

/// One self-contained HTML file.
[[nodiscard]] std::string page(const Machine& machine, const Catalog& catalog,
                               const TraceOverview& trace, const PageOptions& options = {});

}  // namespace accelscope::report
