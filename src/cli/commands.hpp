#pragma once

#include "cli/command.hpp"

namespace accelscope::cli {

// The machine.
void add_memory(Command& root);
void add_info(Command& root);
void add_health(Command& root);
void add_pick(Command& root);
void add_chips(Command& root);
void add_snapshot(Command& root);
void add_doctor(Command& root);
void add_bench(Command& root);

// Recording.
void add_demo(Command& root);
void add_selftest(Command& root);
void add_record(Command& root);
void add_instrument(Command& root);

// Traces.
void add_trace(Command& root);

// Views.
void add_report(Command& root);
void add_top(Command& root);
void add_serve(Command& root);

// The man page and shell completion, made from the commands above.
void add_shell_help(Command& root);

}  // namespace accelscope::cli
