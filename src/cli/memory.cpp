#include <unistd.h>

#include <memory>
#include <thread>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "system/machine_json.hpp"
#include "views/machine_csv.hpp"
#include "views/machine_text.hpp"
#include "views/table.hpp"

namespace accelscope::cli {
namespace {

struct Arguments {
  views::MemoryView view;
  std::optional<double> watch;
  std::optional<std::uint64_t> count;
  bool with_users = false;
  bool verbose = false;

  [[nodiscard]] Query query() const {
    return {.details = view.modules,
            .sensors = with_users,
            .processes = view.processes,
            .process_owners = with_users,
            .process_utilization = with_users};
  }
};

std::string render(const Machine& machine, const Arguments& arguments, Format format, bool first) {
  const views::MemoryView& view = arguments.view;
  if (format == Format::json) return machine_json(machine, !arguments.watch) + "\n";
  if (format == Format::csv) {
    const std::string csv = view.processes ? views::processes_csv(machine, arguments.query())
                            : view.modules ? views::modules_csv(machine)
                                           : views::devices_csv(machine, Query::memory_only());
    return first ? csv : csv.substr(csv.find('\n') + 1);
  }
  const bool redraw = arguments.watch && isatty(STDOUT_FILENO) != 0;
  return (redraw ? "\x1b[H\x1b[J" : first ? "" : "\n") + views::memory_text(machine, view);
}

int run(Arguments& arguments) {
  if (arguments.verbose) log::set_verbose(true);
  const MachineOptions& options = MachineOptions::shared();
  const Format format = options.format();
  views::MemoryView& view = arguments.view;
  view.processes |= arguments.with_users;
  if (format == Format::csv && view.modules && view.processes) {
    fail(ErrorCode::bad_input, "CSV holds one table: give --modules or --processes, not both");
  }
  if (arguments.watch && (*arguments.watch < 0.001 || *arguments.watch > 86400)) {
    fail(ErrorCode::bad_input, "--watch: {} is not from 0.001 to 86400 seconds", *arguments.watch);
  }
  if (arguments.count && (!arguments.watch || *arguments.count == 0)) {
    fail(ErrorCode::bad_input, "--count needs --watch, and a number from 1 up");
  }
  view.color = views::stdout_has_color();
  const System system = options.system();
  const std::vector<std::string> selectors = options.selectors(system);
  const Query query = arguments.query();
  const std::uint64_t samples = arguments.watch ? arguments.count.value_or(UINT64_MAX) : 1;
  for (std::uint64_t sample = 1;; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    print(render(system.read(query, selectors), arguments, format, sample == 1));
    if (sample == samples) return 0;
    std::this_thread::sleep_until(start + std::chrono::duration<double>(*arguments.watch));
  }
}

void define(Command& command, const std::shared_ptr<Arguments>& arguments) {
  MachineOptions& options = MachineOptions::shared();
  command.flag("--processes", arguments->view.processes, "Show what each process holds")
      .flag("--with-users", arguments->with_users, "Show processes with their users, jobs and pods")
      .flag("--modules", arguments->view.modules, "Show each memory module")
      .option("--watch", arguments->watch, "SECONDS", "Repeat at this interval")
      .option("--count", arguments->count, "N", "Stop watching after N samples");
  options.add_all(command);
  options.add_source(command);
  options.add_formats(command);
  run_on_machine(command, [arguments] { return run(*arguments); });
}

}  // namespace

void add_memory(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("memory", "Show free, used and total memory (the default)");
  command.example("accelscope memory --processes")
      .example("accelscope memory -i cuda:0 --watch 1 --csv");
  define(command, arguments);
  root.flag("-v,--verbose", arguments->verbose, "Log details to stderr");
  define(root, arguments);
}

}  // namespace accelscope::cli
