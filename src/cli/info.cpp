#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "system/machine_json.hpp"
#include "views/machine_csv.hpp"
#include "views/machine_text.hpp"
#include "views/table.hpp"

namespace accelscope::cli {

void add_info(Command& root) {
  const auto extras = std::make_shared<ExtraReadings>();
  MachineOptions& options = MachineOptions::shared();
  Command command =
      root.subcommand("info", "Show chips, partitions, clocks, bandwidth and processes");
  command.example("accelscope info --json").example("accelscope info -i sim:mi300x:cpx");
  extras->add_to(command);
  options.add_all(command);
  options.add_source(command);
  options.add_formats(command);
  run_on_machine(command, [&options, extras] {
    const Format format = options.format();
    const System system = options.system();
    const Machine machine = system.read(extras->query(), options.selectors(system));
    print(format == Format::json  ? machine_json(machine, true) + "\n"
          : format == Format::csv ? views::devices_csv(machine, extras->query())
                                  : views::info_text(machine, views::stdout_has_color()));
    return 0;
  });
}

}  // namespace accelscope::cli
