#include <chrono>
#include <cstdio>
#include <thread>

#include "cli/trace_options.hpp"
#include "trace/analysis/tail.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::cli {
namespace {

struct Options {
  std::string path;
  FilterOptions part;
  bool where = false;
  bool no_follow = false;
};

int run(const Options& options) {
  trace::Reader reader(options.path);
  if (options.where) {
    trace::print_whereabouts(reader, options.part.filter(), print_out);
  } else {
    trace::tail_values(reader, options.part.filter(), print_out, [&] {
      if (std::fflush(stdout) != 0 || options.no_follow) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      return true;
    });
  }
  warn_about(options.path, views::trace_warnings(reader.info()));
  return 0;
}

}  // namespace

void add_trace_tail(Command& trace) {
  const auto options = std::make_shared<Options>();
  Command command = trace.subcommand("tail", "Print debug values as a running kernel records them");
  command.option("trace", options->path, "FILE", "The trace", Need::required)
      .flag("--where", options->where, "Print where each unfinished warp last was, and exit")
      .flag("--no-follow", options->no_follow, "Do not wait for the trace to be closed");
  options->part.add_to(command);
  command.example("accelscope trace tail run.ascope --block 0")
      .example("accelscope trace tail hung.ascope --where")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
