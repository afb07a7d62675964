#include "system/pick.hpp"

#include <cstdlib>
#include <memory>

#include "cli/commands.hpp"
#include "cli/live.hpp"
#include "cli/machine_options.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "views/choice.hpp"
#include "views/machine_csv.hpp"

namespace accelscope::cli {
namespace {

// HIP applies these to what ROCr leaves, so their old numbers would name other devices or none.
void warn_of_second_filter(const Choice& choice) {
  if (choice.variable != "ROCR_VISIBLE_DEVICES") return;
  for (const char* variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (std::getenv(variable) == nullptr) continue;
    log::warn("unset {} when you use this choice, or HIP will filter it again", variable);
  }
}

}  // namespace

void add_pick(Command& root) {
  struct Arguments {
    std::uint64_t count = 1;
    std::string min_free = "0";
    std::optional<std::string> prometheus;
  };
  const auto arguments = std::make_shared<Arguments>();
  MachineOptions& options = MachineOptions::shared();
  Command command =
      root.subcommand("pick", "Print the idlest, freest sound devices as a visibility variable");
  command.option("-n,--number", arguments->count, "N", "How many devices (1)")
      .option("--min-free", arguments->min_free, "SIZE", "Free memory that each needs, as 20GiB")
      .option("--prometheus", arguments->prometheus, "URL", "Search the fleet that it scrapes")
      .example("accelscope pick -n 2 --min-free 20GiB")
      .example("gpus=$(accelscope pick) && env \"$gpus\" python train.py");
  options.add_source(command);
  options.add_formats(command);
  run_on_machine(command, [&options, arguments] {
    const Format format = options.format();
    const auto min_free = parse_bytes(arguments->min_free);
    if (!min_free) {
      fail(ErrorCode::bad_input, "--min-free: \"{}\" is not a size such as 20GiB or 512M",
           arguments->min_free);
    }
    const System system = options.system();
    if (arguments->prometheus) {
      if (!options.is_live() || !options.selectors(system).empty()) {
        fail(ErrorCode::bad_input, "--prometheus does not go with --device, --snapshot or --root");
      }
      return live::pick_in_fleet(*arguments->prometheus, arguments->count, *min_free, format);
    }
    const Choice choice = pick(system, options.selectors(system), arguments->count, *min_free);
    warn_of_second_filter(choice);
    print(format == Format::json  ? views::choice_json(choice)
          : format == Format::csv ? views::devices_csv(choice.machine, Query::memory_only())
                                  : choice.variable + "=" + choice.value + "\n");
    return 0;
  });
}

}  // namespace accelscope::cli
