#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <ctime>

#include "cli/commands.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "launcher/recorded_command.hpp"
#include "recording/ambient.hpp"
#include "views/ledger.hpp"
#include "views/table.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::cli {
namespace {

using Text = std::optional<std::string>;

struct Options {
  Text output;
  std::vector<std::string> command;
  std::uint64_t interval_ms = 50;
  bool calls = false;
  bool stacks = false;
  bool tensor_stacks = false;
  bool no_ledger = false;
  std::optional<double> delay, duration, keep_last;
  Text signal;

  Text inside, sites;
  std::optional<std::uint64_t> warm_up;

  bool flush_each_event = false;
  bool bursts = false;
  std::optional<std::uint64_t> launches, every;
  Text warps, blocks, pool;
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

std::string free_name() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), "%Y%m%d-%H%M%S", std::localtime(&now));
  return fmt::format("run-{}-{}.ascope", time.data(), getpid());
}

std::optional<std::chrono::milliseconds> length(const char* option, std::optional<double> seconds) {
  if (!seconds) return std::nullopt;
  if (*seconds < 0 || *seconds > 1e9) {
    fail(ErrorCode::bad_input, "{} must be from 0 to 1000000000 seconds", option);
  }
  return std::chrono::milliseconds(std::llround(std::ceil(*seconds * 1000)));
}

int signal_named(const Text& given) {
  if (!given) return 0;
  const std::string name = lowercase(*given);
  if (name == "usr1" || name == "sigusr1") return SIGUSR1;
  if (name == "usr2" || name == "sigusr2") return SIGUSR2;
  fail(ErrorCode::bad_input, "--signal: \"{}\" is neither USR1 nor USR2", *given);
}

// The options of the scopes inside kernels, as the command's ambient sessions read them.
launcher::Variables scope_variables(const Options& options) {
  if (options.flush_each_event && options.bursts)
    fail(ErrorCode::bad_input, "choose one of --flush-each-event and --bursts");
  const char* mode = options.flush_each_event ? "flush-each-event" : options.bursts ? "bursts" : "";
  launcher::Variables variables{{recording::kRecordModeVariable, mode}};
  const auto set = [&](const std::string& name, std::optional<std::uint64_t> value,
                       std::uint64_t least, std::uint64_t most, const char* rule) {
    if (!value || *value < least || *value > most) fail(ErrorCode::bad_input, "{}", rule);
    variables["ACCELSCOPE_RECORD_" + name] = std::to_string(*value);
  };
  if (options.launches)
    set("LAUNCHES", options.launches, 1, UINT64_MAX, "--launches must be at least 1");
  if (options.every)
    set("EVERY", options.every, 1, UINT32_MAX, "--every must be from 1 to 4294967295");
  if (options.pool)
    set("POOL_BYTES", parse_bytes(*options.pool), 1, UINT64_MAX,
        "--pool must be a size such as 256MiB");
  if (options.warps) {
    const std::string mask = lowercase(*options.warps);
    const int base = mask.starts_with("0x") ? 16 : mask.starts_with("0b") ? 2 : 10;
    set("WARP_MASK", parse_unsigned(mask.substr(base == 10 ? 0 : 2), base), 1, UINT32_MAX,
        "--warps must be a mask of 32 bits with at least one set, such as 0x3");
  }
  if (options.blocks) {
    constexpr const char* kRule =
        "--blocks must be FIRST:COUNT:STRIDE, such as 0:64:8, with a count and a stride from 1 up";
    const std::vector<std::string_view> parts = split(*options.blocks, ':');
    if (parts.empty() || parts.size() > 3) fail(ErrorCode::bad_input, "{}", kRule);
    set("FIRST_BLOCK", parse_unsigned(parts[0]), 0, UINT64_MAX, kRule);
    if (parts.size() > 1) set("BLOCK_COUNT", parse_unsigned(parts[1]), 1, UINT64_MAX, kRule);
    if (parts.size() > 2) set("BLOCK_STRIDE", parse_unsigned(parts[2]), 1, UINT32_MAX, kRule);
  }
  return variables;
}

std::string peaks_text(const launcher::CommandOutcome& outcome) {
  views::Table table({{"MEMORY"}, {"PEAK", views::Align::right}});
  for (const auto& [name, bytes] : outcome.peaks) table.add_row({name, format_bytes(bytes)});
  return table.render();
}

std::string summary_text(const std::string& path) {
  trace::Reader reader(path);
  trace::Summary summary = trace::summarize(reader);
  // The peaks follow.
  std::erase_if(summary.marks, [&](const trace::MarkStats& mark) {
    return mark.kind == EventKind::gauge &&
           summary.info.sources[mark.source].kind == trace::SourceKind::memory;
  });
  return views::summary_text(summary, false, 10) + '\n';
}

// A failed allocation is always explained. The peak is, with the summary.
std::string ledgers_text(const std::string& path, bool with_peaks) {
  using Moment = trace::MemoryOptions::Moment;
  trace::Reader reader(path);
  std::vector<DeviceLedger> ledgers = trace::explain_memory(reader, {.at = Moment::failure});
  views::LedgerStyle style{.moment = "when an allocation failed", .stacks = 3};
  if (ledgers.empty() && with_peaks) {
    ledgers = trace::explain_memory(reader);
    style = {.moment = "at the peak", .stacks = 0};
  }
  std::string text;
  for (const DeviceLedger& ledger : ledgers) text += views::ledger_text(ledger, style) + '\n';
  return text;
}

int run(const Options& options) {
  if (options.interval_ms == 0 || options.interval_ms > 3'600'000)
    fail(ErrorCode::bad_input, "--interval must be from 1 to 3600000");
  const std::string output = options.output.value_or(free_name());
  const launcher::CommandOutcome outcome = launcher::record_command(
      {.arguments = options.command,
       .options = {.output = output,
                   .calls = options.calls,
                   .stacks = options.stacks,
                   .ledger = !options.no_ledger,
                   .tensor_stacks = options.tensor_stacks,
                   .interval = std::chrono::milliseconds(options.interval_ms),
                   .delay = length("--delay", options.delay),
                   .duration = length("--duration", options.duration),
                   .keep_last = length("--keep-last", options.keep_last),
                   .starts_paused = options.signal.has_value(),
                   .inside = options.inside,
                   .sites = options.sites,
                   .warm_up = options.warm_up},
       .variables = scope_variables(options),
       .window_signal = signal_named(options.signal)});

  // The command owns stdout, and the exit status.
  try {
    if (outcome.recordings) {
      const bool readable = std::filesystem::is_regular_file(output);
      fmt::print(
          stderr, "{}{}{}Wrote {}{}.\n", options.output ? "" : summary_text(output),
          readable ? ledgers_text(output, !options.output) : "", peaks_text(outcome),
          printable(output),
          *outcome.recordings == 0 ? ", with memory only: no CUDA or OpenCL work was seen" : "");
    }
  } catch (const std::exception& error) {
    log::warn("{}", error.what());
  }
  return pass_on(outcome.wait_status);
}

}  // namespace

void add_record(Command& root) {
  const auto options = std::make_shared<Options>();
  root.subcommand("record", "Run a command, and record its kernels, copies, ranges and memory")
      .option("-o,--output", options->output, "TRACE",
              "The trace to write; without it, a name is chosen and the summary is printed")
      .flag("--calls", options->calls, "Also record runtime calls, each tied to its kernel")
      .flag("--stacks", options->stacks, "Also record the stack of each launch and tensor")
      .flag("--tensor-stacks", options->tensor_stacks,
            "Also record the stack of each PyTorch tensor")
      .flag("--no-ledger", options->no_ledger, "Do not record who holds device memory")
      .option("--delay", options->delay, "SECONDS", "Open the window this long after the start")
      .option("--duration", options->duration, "SECONDS", "Close the window after this long")
      .option("--signal", options->signal, "USR1|USR2",
              "Start closed; this signal to accelscope opens or closes the window")
      .option("--keep-last", options->keep_last, "SECONDS", "Keep only this much before the end")
      .option("--interval", options->interval_ms, "MS", "Between memory samples: 50 by default")
      .flag_or_option("--inside", options->inside, "*", "GLOB",
                      "Look inside the kernels that match, or inside all")
      .option("--sites", options->sites, "KINDS",
              "With --inside: blocks, loops (the default), waits or loops,waits")
      .option("--warm-up", options->warm_up, "N",
              "With --inside: first leave N launches of each kernel alone; 1 by default")
      .option("--launches", options->launches, "N",
              "In kernels: only N launches of each; 3 with --inside")
      .option("--every", options->every, "N", "In kernels: only every Nth launch")
      .option("--warps", options->warps, "MASK", "In kernels: only these warps of a block")
      .option("--blocks", options->blocks, "FIRST:COUNT:STRIDE", "In kernels: only these blocks")
      .option("--pool", options->pool, "BYTES", "In kernels: device memory for their events")
      .flag("--flush-each-event", options->flush_each_event, "For finding hangs and faults")
      .flag("--bursts", options->bursts, "Has no effect: the pool takes any burst")
      .option("command", options->command, "COMMAND", "After --", Need::required)
      .example("accelscope record -- python train.py")
      .example("accelscope record --inside='*attn*' --sites waits -- python train.py")
      .example("accelscope record -o run.ascope --calls --delay 30 --duration 5 -- python train.py")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
