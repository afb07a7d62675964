#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace accelscope::cli {

enum class Need { optional, required };

/// A command as --help describes it.
struct Outline {
  struct Option {
    std::vector<std::string> names;  ///< With their dashes. Empty for a positional argument.
    std::string value_name;          ///< Empty for a flag.
    std::string help;
  };

  std::string path;  ///< "accelscope trace export".
  std::string summary;
  std::string examples;
  std::vector<Option> options;
  std::vector<Outline> subcommands;
};

/// One command's arguments. It keeps CLI11, which is slow to compile, in a single file.
/// Targets must outlive parsing: keep them in a shared struct that the action captures.
class Command {
 public:
  using Action = std::function<int()>;

  Command(CLI::App& app, Action& chosen) : app_(&app), chosen_(&chosen) {}

  [[nodiscard]] Command subcommand(const std::string& name, const std::string& summary);

  Command& flag(const std::string& names, bool& target, const std::string& help);

  /// `names` is "-o,--output", or a bare word for a positional argument. T is std::string,
  /// std::uint64_t, double, an optional of these, or std::vector<std::string>.
  template <class T>
  Command& option(const std::string& names, T& target, const std::string& value_name,
                  const std::string& help, Need need = Need::optional);

  /// An option whose value may be left out, and is then `plain`.
  Command& flag_or_option(const std::string& names, std::optional<std::string>& target,
                          const std::string& plain, const std::string& value_name,
                          const std::string& help);

  /// Adds a line under "Examples" in --help.
  Command& example(const std::string& command_line);

  /// What to do once the arguments are read. It returns the exit status, or throws Error.
  void run(Action action);

  /// Complete once all commands are defined.
  [[nodiscard]] Outline outline() const;

 private:
  CLI::App* app_;
  Action* chosen_;
};

/// Builds the commands with `define`, runs the chosen one and returns the exit status.
int run_program(int argc, char** argv, const std::function<void(Command&)>& define);

}  // namespace accelscope::cli
