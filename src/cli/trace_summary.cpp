#include "views/trace_summary.hpp"

#include "cli/trace_options.hpp"
#include "core/fail.hpp"
#include "views/progress.hpp"
#include "views/table.hpp"

namespace accelscope::cli {
namespace {

struct Options {
  std::string path;
  FilterOptions part;
  std::vector<std::string> overlap;
  std::optional<std::string> by;
  std::uint64_t top = 20;
  bool json = false;
  bool csv = false;
};

int run(const Options& options) {
  if (options.json && options.csv) fail(ErrorCode::bad_input, "choose one of --json and --csv");
  const auto by = options.by ? views::parse_group_by(*options.by) : trace::GroupBy::none;
  trace::Reader reader(options.path);
  views::ProgressLine progress("Reading");
  const trace::Summary summary =
      trace::summarize(reader, {options.part.filter(), options.overlap, progress.callback(), by});
  progress.clear();
  if (options.json) {
    views::write_summary_json(summary, print_out);
  } else if (options.csv) {
    print_out(views::summary_csv(summary));
  } else {
    print_out(views::summary_text(summary, views::stdout_has_color(),
                                  options.top != 0 ? options.top : SIZE_MAX));
  }
  warn_about(options.path, views::trace_warnings(summary));
  return 0;
}

}  // namespace

void add_trace_summary(Command& trace) {
  const auto options = std::make_shared<Options>();
  Command command = trace.subcommand("summary", "Show where the time went");
  command.option("trace", options->path, "FILE", "The trace", Need::required);
  options->part.add_to(command);
  command
      .option("--by", options->by, "WHAT",
              "Group by kernel, stream, launch, block, warp, role or line")
      .option("--overlap", options->overlap, "NAME",
              "Give it twice to see how long two scopes are open together")
      .option("--top", options->top, "N", "Scopes to list: 20 by default, 0 for all")
      .flag("--json", options->json, "Print JSON")
      .flag("--csv", options->csv, "Print the scopes as CSV")
      .example("accelscope trace summary run.ascope --launch 2 --from 1ms --to 1.5ms")
      .example("accelscope trace summary run.ascope --kernel 'attn*' --by line")
      .example("accelscope trace summary run.ascope --overlap load --overlap mma")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
