#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "core/output_file.hpp"
#include "system/machine_json.hpp"

namespace accelscope::cli {

void add_snapshot(Command& root) {
  struct Arguments {
    std::string output;
    ExtraReadings extras;
  };
  const auto arguments = std::make_shared<Arguments>();
  MachineOptions& options = MachineOptions::shared();
  Command command =
      root.subcommand("snapshot", "Save the machine in a file that --snapshot replays");
  command
      .option("-o,--output", arguments->output, "FILE", "Where to write; - is stdout",
              Need::required)
      .example("accelscope snapshot -o machine.json")
      .example("accelscope info --snapshot machine.json");
  arguments->extras.add_to(command);
  options.add_all(command);
  options.add_source(command);
  run_on_machine(command, [&options, arguments] {
    OutputFile file(arguments->output, options.inputs());
    const System system = options.system();
    file.write(
        machine_json(system.read(arguments->extras.query(), options.selectors(system)), true) +
        "\n");
    file.commit();
    return 0;
  });
}

}  // namespace accelscope::cli
