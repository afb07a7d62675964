#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/system.hpp"
#include "cli/command.hpp"

namespace accelscope::cli {

enum class Format { text, json, csv };

/// The options of every command that shows a machine. There is one set, so that they mean the same
/// before the command's name as after it.
class MachineOptions {
 public:
  [[nodiscard]] static MachineOptions& shared();

  void add_catalog(Command& command);

  /// --device, --catalog, --snapshot, --root and --timeout.
  void add_source(Command& command);
  void add_formats(Command& command);

  /// --all, for commands that list devices.
  void add_all(Command& command);

  [[nodiscard]] Format format() const;
  [[nodiscard]] Catalog catalog() const;
  [[nodiscard]] System system() const;
  [[nodiscard]] bool is_live() const { return !snapshot_ && !root_; }

  /// The files that an output must not replace.
  [[nodiscard]] std::vector<std::filesystem::path> inputs() const;

  /// For `System::read`: what --device and --all choose, or nothing for every accelerator.
  [[nodiscard]] std::vector<std::string> selectors(const System& system) const;

 private:
  std::vector<std::string> devices_;
  std::vector<std::string> catalogs_;
  std::optional<std::string> snapshot_;
  std::optional<std::string> root_;
  std::optional<double> timeout_;
  bool json_ = false;
  bool csv_ = false;
  bool all_ = false;
};

/// --with-users and --health, which widen what `info` and `snapshot` read.
struct ExtraReadings {
  void add_to(Command& command);
  [[nodiscard]] Query query() const {
    return {.process_owners = with_users, .health = health, .process_utilization = with_users};
  }

  bool with_users = false;
  bool health = false;
};

/// Sets the action. If a driver call still hangs when it ends, the program exits without running
/// the driver's exit handlers, which would hang too.
void run_on_machine(Command& command, Command::Action action);

/// Writes to stdout at once. Throws `io` if that fails.
void print(std::string_view text);

}  // namespace accelscope::cli
