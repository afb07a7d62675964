#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "system/machine_json.hpp"
#include "views/machine_csv.hpp"
#include "views/machine_text.hpp"
#include "views/table.hpp"

namespace accelscope::cli {

void add_health(Command& root) {
  const auto standard = std::make_shared<views::Standard>();
  MachineOptions& options = MachineOptions::shared();
  Command command = root.subcommand("health", "Judge each device; exit 1 if one is failing");
  command.flag("--strict", standard->strict, "Also fail on a warning or an unknown verdict")
      .option("--expect", standard->least_devices, "N", "Fail with fewer than N devices")
      .example("accelscope health --expect 8")
      .example("accelscope health -i cuda:0 --json");
  options.add_source(command);
  options.add_formats(command);
  run_on_machine(command, [&options, standard] {
    constexpr Query kQuery{.details = false, .processes = false, .health = true};
    const Format format = options.format();
    const System system = options.system();
    const Machine machine = system.read(kQuery, options.selectors(system));
    print(format == Format::json ? machine_json(machine, true) + "\n"
          : format == Format::csv
              ? views::devices_csv(machine, kQuery)
              : views::health_text(machine, *standard, views::stdout_has_color()));
    return views::is_healthy(machine, *standard) ? 0 : 1;
  });
}

}  // namespace accelscope::cli
