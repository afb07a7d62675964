#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "cli/commands.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "launcher/recorded_command.hpp"
#include "views/table.hpp"

namespace accelscope::cli {
namespace {

struct Options {
  std::string output;
  std::vector<std::string> command;
  std::uint64_t interval_ms = 50;
  bool flush_each_event = false;
  bool bursts = false;
};

// Ends this process as the command ended, so that a shell sees no difference.
int pass_on(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  return 128 + signal;
}

int run(const Options& options) {
  if (options.interval_ms == 0 || options.interval_ms > 3'600'000)
    fail(ErrorCode::bad_input, "--interval must be from 1 to 3600000");
  if (options.flush_each_event && options.bursts)
    fail(ErrorCode::bad_input, "choose one of --flush-each-event and --bursts");
  const char* mode = options.flush_each_event ? "flush-each-event" : options.bursts ? "bursts" : "";
  const launcher::CommandOutcome outcome = launcher::record_command(
      {options.command, options.output, mode, std::chrono::milliseconds(options.interval_ms)});

  // The command owns stdout.
  views::Table table({{"MEMORY"}, {"PEAK", views::Align::right}});
  for (const auto& [name, bytes] : outcome.peaks) table.add_row({name, format_bytes(bytes)});
  fmt::print(
      stderr, "{}Wrote {}{}.\n", table.render(), printable(options.output),
      outcome.recordings == 0 ? ", with memory only: the command opened no ambient session" : "");
  return pass_on(outcome.wait_status);
}

}  // namespace

void add_record(Command& root) {
  const auto options = std::make_shared<Options>();
  root.subcommand("record", "Run a command with recording on, and sample its memory")
      .option("-o,--output", options->output, "TRACE", "The trace to write", Need::required)
      .option("--interval", options->interval_ms, "MS", "Between memory samples: 50 by default")
      .flag("--flush-each-event", options->flush_each_event, "For finding hangs and faults")
      .flag("--bursts", options->bursts, "For kernels that emit faster than the link carries")
      .option("command", options->command, "COMMAND", "After --", Need::required)
      .example("accelscope record -o run.ascope -- python train.py --steps 10")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
