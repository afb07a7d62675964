#pragma once

#include <optional>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"
#include "cli/command.hpp"

namespace accelscope::cli {

/// The options that choose a part of a trace.
struct FilterOptions {
  std::optional<std::string> from;
  std::optional<std::string> to;
  trace::Filter rest;

  void add_to(Command& command);
  [[nodiscard]] trace::Filter filter() const;
};

/// "1.5ms", as nanoseconds.
[[nodiscard]] std::int64_t parse_time(const char* option, std::string_view text);
void warn_about(const std::string& path, const std::vector<std::string>& warnings);
/// Each ledger of a trace at its peak.
[[nodiscard]] std::vector<DeviceLedger> peaks_of(const std::string& path);
void print_out(std::string_view text);

void add_trace_summary(Command& trace);
void add_trace_memory(Command& trace);
void add_trace_export(Command& trace);
void add_trace_import(Command& trace);
void add_trace_merge(Command& trace);
void add_trace_diff(Command& trace);
void add_trace_tail(Command& trace);

}  // namespace accelscope::cli
