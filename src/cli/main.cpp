#include "cli/commands.hpp"

namespace accelscope::cli {
namespace {

void add_commands(Command& root) {
  root.example("accelscope")
      .example("accelscope pick -n 2 --min-free 20GiB")
      .example("accelscope trace summary --help");

  // The machine.
  add_memory(root);
  add_info(root);
  add_health(root);
  add_pick(root);
  add_chips(root);
  add_snapshot(root);
  add_doctor(root);
  add_bench(root);

  // Recording.
  add_demo(root);
  add_selftest(root);
  add_record(root);
  add_instrument(root);

  // Traces.
  add_trace(root);

  // Views.
  add_report(root);
  add_top(root);
  add_serve(root);

  add_shell_help(root);
}

}  // namespace
}  // namespace accelscope::cli

int main(int argc, char** argv) {
  using namespace accelscope::cli;
  // Describing every command takes longer than the one that is run most can spare.
  const bool memory_alone = argc == 1 || std::string_view(argv[1]) == "memory";
  return run_program(argc, argv, memory_alone ? add_memory : add_commands);
}
