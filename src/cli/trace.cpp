#include <charconv>
#include <cmath>
#include <cstdio>
#include <map>

#include "cli/commands.hpp"
#include "cli/trace_options.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/text.hpp"

namespace accelscope::cli {

std::int64_t parse_time(const char* option, std::string_view text) {
  static const std::map<std::string, double> units{{"ns", 1},   {"us", 1e3}, {"µs", 1e3},
                                                   {"μs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string suffix = lowercase(trim(text.substr(end - text.data())));
  const auto unit = units.find(number == 0 && suffix.empty() ? "ns" : suffix);
  if (error != std::errc() || unit == units.end() || !(number >= 0) ||
      number * unit->second > 1e18) {
    fail(ErrorCode::bad_input, "{}: \"{}\" is not a time such as 250us, 1.5ms or 2s", option, text);
  }
  return std::llround(number * unit->second);
}

void FilterOptions::add_to(Command& command) {
  command.option("--from", from, "TIME", "Only from this time after the first event, as in 1.5ms")
      .option("--to", to, "TIME", "Only up to this time")
      .option("--launch", rest.launch, "N", "Only this launch, counted from 0 in order of start")
      .option("--kernel", rest.kernel, "GLOB",
              "Only the kernels that match, and what is inside them")
      .option("--block", rest.block, "N", "Only this block")
      .option("--warp", rest.warp, "N", "Only this warp of each block")
      .option("--scope", rest.names, "NAME", "Only events of this name; may be repeated");
}

trace::Filter FilterOptions::filter() const {
  trace::Filter filter = rest;
  if (from) filter.time.from_ns = parse_time("--from", *from);
  if (to) filter.time.to_ns = parse_time("--to", *to);
  return filter;
}

void warn_about(const std::string& path, const std::vector<std::string>& warnings) {
  std::fflush(stdout);
  for (const std::string& warning : warnings) log::warn("{}: {}", path, warning);
}

std::vector<DeviceLedger> peaks_of(const std::string& path) {
  trace::Reader reader(path);
  return trace::explain_memory(reader);
}

void print_out(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void add_trace(Command& root) {
  Command trace = root.subcommand("trace", "Summarise, convert, join and compare trace files");
  trace.example("accelscope trace summary run.ascope");
  add_trace_summary(trace);
  add_trace_memory(trace);
  add_trace_export(trace);
  add_trace_import(trace);
  add_trace_merge(trace);
  add_trace_diff(trace);
  add_trace_tail(trace);
}

}  // namespace accelscope::cli
