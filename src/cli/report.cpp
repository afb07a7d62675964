#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "cli/trace_options.hpp"
#include "core/output_file.hpp"
#include "report/page.hpp"
#include "views/progress.hpp"
#include "views/trace_diff.hpp"

namespace accelscope::cli {
namespace {

report::TraceOverview read(const std::string& path, std::size_t traces) {
  views::ProgressLine progress("Reading " + path);
  report::TraceOverview trace = report::read_overview(path, progress.callback(), traces);
  progress.clear();
  warn_about(path, trace.warnings);
  return trace;
}

std::string comparison(const Machine& machine, const Catalog& catalog, const std::string& before,
                       const std::string& after) {
  report::Baseline baseline{read(before, 2)};
  const report::TraceOverview trace = read(after, 2);
  trace::Diff diff = trace::diff({&baseline.trace.summary, 1}, {&trace.summary, 1});
  diff.peaks = trace::diff_peaks(peaks_of(before), peaks_of(after), std::nullopt);
  baseline.diff = views::diff_json(diff);
  return report::page(machine, catalog, trace, {.baseline = &baseline});
}

}  // namespace

void add_report(Command& root) {
  struct Arguments {
    std::optional<std::string> trace;
    std::optional<std::string> after;
    std::string output;
  };
  const auto arguments = std::make_shared<Arguments>();
  MachineOptions& options = MachineOptions::shared();
  Command command = root.subcommand("report", "Draw the machine and a trace as one HTML file");
  command.option("trace", arguments->trace, "TRACE", "A trace for the timeline")
      .option("after", arguments->after, "AFTER", "A later run, to compare with it")
      .option("-o,--output", arguments->output, "FILE", "The page to write", Need::required)
      .example("accelscope report run.ascope -o run.html")
      .example("accelscope report main.ascope change.ascope -o change.html")
      .example("accelscope report -i sim:mi300x:cpx:nps4 -o mi300x.html");
  options.add_all(command);
  options.add_source(command);
  run_on_machine(command, [&options, arguments] {
    std::vector<std::filesystem::path> inputs = options.inputs();
    if (arguments->trace) inputs.emplace_back(*arguments->trace);
    if (arguments->after) inputs.emplace_back(*arguments->after);
    const System system = options.system();
    const Machine machine = system.read({}, options.selectors(system));
    OutputFile output(arguments->output, inputs);
    if (arguments->after) {
      output.write(comparison(machine, system.catalog(), *arguments->trace, *arguments->after));
    } else {
      output.write(
          report::page(machine, system.catalog(),
                       arguments->trace ? read(*arguments->trace, 1) : report::TraceOverview()));
    }
    output.commit();
    return 0;
  });
}

}  // namespace accelscope::cli
