#include "cli/machine_options.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "core/deadline.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"

namespace accelscope::cli {

MachineOptions& MachineOptions::shared() {
  static MachineOptions options;
  return options;
}

void MachineOptions::add_catalog(Command& command) {
  command.option("--catalog", catalogs_, "FILE", "Add or override chips from a YAML file");
}

void MachineOptions::add_source(Command& command) {
  command
      .option("-i,--device", devices_, "SELECTOR",
              "An id, UUID, PCI address, cuda:N, host or sim:CHIP; repeat it or use commas")
      .option("--snapshot", snapshot_, "FILE", "Replay a saved machine")
      .option("--root", root_, "DIR", "Read sys/ and proc/ under DIR, and load no vendor library")
      .option("--timeout", timeout_, "SECONDS", "How long a device may take to answer (3)");
  add_catalog(command);
}

void MachineOptions::add_formats(Command& command) {
  command.flag("--json", json_, "Print JSON").flag("--csv", csv_, "Print CSV");
}

void MachineOptions::add_all(Command& command) {
  command.flag("--all", all_, "Also list the host and OpenCL's devices");
}

Format MachineOptions::format() const {
  if (json_ && csv_) fail(ErrorCode::bad_input, "give --json or --csv, not both");
  return json_ ? Format::json : csv_ ? Format::csv : Format::text;
}

Catalog MachineOptions::catalog() const {
  Catalog result = Catalog::from_environment();
  for (const std::string& file : catalogs_) result.add_file(file);
  return result;
}

System MachineOptions::system() const {
  if (snapshot_ && root_) fail(ErrorCode::bad_input, "give --snapshot or --root, not both");
  if (snapshot_) return System::from_snapshot(*snapshot_, catalog());
  if (root_ && root_->empty()) fail(ErrorCode::bad_input, "--root: the folder's name is empty");
  SystemOptions options{root_.value_or(""), catalog()};
  if (timeout_) {
    if (*timeout_ < 0.001 || *timeout_ > 86400) {
      fail(ErrorCode::bad_input, "--timeout: {} is not from 0.001 to 86400 seconds", *timeout_);
    }
    options.deadline = std::chrono::milliseconds(std::llround(*timeout_ * 1000));
  }
  return System(std::move(options));
}

std::vector<std::filesystem::path> MachineOptions::inputs() const {
  std::vector<std::filesystem::path> files(catalogs_.begin(), catalogs_.end());
  if (snapshot_) files.emplace_back(*snapshot_);
  const char* from_environment = std::getenv("ACCELSCOPE_CATALOG");
  for (const std::string_view file :
       split(from_environment != nullptr ? from_environment : "", ':')) {
    files.emplace_back(file);
  }
  return files;
}

std::vector<std::string> MachineOptions::selectors(const System& system) const {
  std::vector<std::string> chosen;
  for (const std::string& list : devices_) {
    const auto items = split(list, ',');
    chosen.insert(chosen.end(), items.begin(), items.end());
    if (items.empty()) chosen.emplace_back();  // So that it is refused, not read as "all".
  }
  if (!all_) return chosen;
  for (const Device& device : system.devices()) chosen.push_back(device.id());
  const std::size_t count = system.visible_devices("opencl").size();
  for (std::size_t ordinal = 0; ordinal < count; ++ordinal)
    chosen.push_back(fmt::format("opencl:{}", ordinal));
  chosen.emplace_back("host");
  return chosen;
}

void ExtraReadings::add_to(Command& command) {
  command.flag("--with-users", with_users, "Include each process's user, command, job and pod")
      .flag("--health", health, "Include clocks, error counts, link states and a verdict");
}

void run_on_machine(Command& command, Command::Action action) {
  command.run([action = std::move(action)] {
    try {
      const int status = action();
      if (has_abandoned_calls()) std::_Exit(status);
      return status;
    } catch (const Error& error) {
      if (!has_abandoned_calls()) throw;
      log::write("error", error.what());
      std::_Exit(error.code() == ErrorCode::bad_input ? 2 : 1);
    }
  });
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(ErrorCode::io, "writing to stdout failed: {}", errno_text());
  }
}

}  // namespace accelscope::cli
