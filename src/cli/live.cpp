#include "cli/live.hpp"

#include <cmath>
#include <memory>

#include "cli/commands.hpp"
#include "core/fail.hpp"

namespace accelscope::cli {
namespace {

struct Arguments {
  double seconds = 1;
  live::ServeOptions serve;

  void add_to(Command& command) {
    command.option("--interval", seconds, "SECONDS", "The time between samples (1)");
    MachineOptions::shared().add_all(command);
    MachineOptions::shared().add_source(command);
  }

  [[nodiscard]] std::chrono::milliseconds interval() const {
    if (seconds < 0.01 || seconds > 86400) {
      fail(ErrorCode::bad_input, "--interval: {} is not from 0.01 to 86400 seconds", seconds);
    }
    return std::chrono::milliseconds(std::llround(seconds * 1000));
  }
};

}  // namespace

void add_top(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("top", "Watch devices and processes in the terminal");
  command.example("accelscope top").example("accelscope top -i cuda:0 --interval 0.2");
  arguments->add_to(command);
  run_on_machine(
      command, [arguments] { return live::top(MachineOptions::shared(), arguments->interval()); });
}

void add_serve(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  Command command = root.subcommand("serve", "Serve a live page, JSON and Prometheus metrics");
  command.option("trace", arguments->serve.trace, "TRACE", "A trace to explore to single events")
      .option("--port", arguments->serve.port, "N", "The port (9477); 0 takes a free one")
      .option("--bind", arguments->serve.address, "ADDRESS", "Where to listen (127.0.0.1)")
      .flag("--with-users", arguments->serve.with_users,
            "Publish the owners of processes, and metrics by user, job and pod")
      .example("accelscope serve run.ascope")
      .example("accelscope serve --bind 0.0.0.0 --interval 5");
  arguments->add_to(command);
  run_on_machine(command, [arguments] {
    if (arguments->serve.port > 65535) {
      fail(ErrorCode::bad_input, "--port: {} is not from 0 to 65535", arguments->serve.port);
    }
    if (arguments->serve.address.empty())
      fail(ErrorCode::bad_input, "--bind: the address is empty");
    return live::serve(MachineOptions::shared(), arguments->interval(), arguments->serve);
  });
}

}  // namespace accelscope::cli
