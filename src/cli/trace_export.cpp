#include <algorithm>
#include <array>

#include "cli/trace_options.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "views/progress.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::cli {
namespace {

struct Options {
  std::string path;
  std::string output;
  std::optional<std::string> format;
  FilterOptions part;
};

trace::ExportFormat choose_format(const Options& options) {
  const std::string output = lowercase(options.output);
  const char* by_extension = output.ends_with(".json")    ? "chrome"
                             : output.ends_with(".csv")   ? "csv"
                             : output.ends_with(".pprof") ? "pprof"
                                                          : "perfetto";
  const std::string name = lowercase(options.format.value_or(by_extension));
  if (name == "perfetto") return trace::ExportFormat::perfetto;
  if (name == "chrome") return trace::ExportFormat::chrome;
  if (name == "csv") return trace::ExportFormat::csv;
  if (name == "xrt") return trace::ExportFormat::xrt;
  if (name == "pprof") return trace::ExportFormat::pprof;
  fail(ErrorCode::bad_input, "unknown format \"{}\"; choose perfetto, chrome, csv, xrt or pprof",
       name);
}

bool has_known_extension(const std::string& output) {
  const std::string extension = lowercase(std::filesystem::path(output).extension().string());
  return std::ranges::count(
             std::array{".json", ".csv", ".pprof", ".pftrace", ".perfetto-trace", ".perfetto"},
             extension) != 0;
}

int run(const Options& options) {
  views::ProgressLine progress("Exporting");
  const trace::Info info =
      trace::export_trace(options.path, options.output,
                          {choose_format(options), options.part.filter(), progress.callback()});
  progress.clear();
  warn_about(options.path, views::trace_warnings(info));
  if (!options.format && options.output != "-" && !has_known_extension(options.output)) {
    log::warn(
        "{}: written in Perfetto's format, as its extension names none of ours; choose another "
        "with --format",
        options.output);
  }
  return 0;
}

}  // namespace

void add_trace_export(Command& trace) {
  const auto options = std::make_shared<Options>();
  Command command = trace.subcommand("export", "Convert a trace for Perfetto and other tools");
  command.option("trace", options->path, "FILE", "The trace", Need::required)
      .option("-o,--output", options->output, "FILE", "Where to write; - for stdout",
              Need::required)
      .option("--format", options->format, "FORMAT",
              "perfetto, chrome, csv, xrt or pprof; by default the one for .json, .csv or .pprof, "
              "or else perfetto");
  options->part.add_to(command);
  command.example("accelscope trace export run.ascope -o run.pftrace")
      .example("accelscope trace export run.ascope --format csv --block 0 -o -")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
