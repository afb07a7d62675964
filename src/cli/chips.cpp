#include "views/chips.hpp"

#include <algorithm>
#include <memory>

#include "catalog/builtin.hpp"
#include "catalog/chip_file.hpp"
#include "catalog/figures.hpp"
#include "catalog/yaml_tree.hpp"
#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "views/table.hpp"

namespace accelscope::cli {
namespace {

struct Arguments {
  std::vector<std::string> names;
  std::vector<std::string> conditions;
  std::optional<std::string> min_memory;
  std::optional<std::string> sort;
  std::string partition;
  std::vector<std::string> files;
};

std::vector<const Chip*> named(const Catalog& chips, const std::vector<std::string>& names) {
  std::vector<const Chip*> models = names.empty() ? chips.chips() : std::vector<const Chip*>();
  for (const std::string& name : names) {
    for (const Chip* chip : chips.select(name)) {
      if (std::count(models.begin(), models.end(), chip) == 0) models.push_back(chip);
    }
  }
  return models;
}

std::string as_text(const std::vector<views::ChipRow>& rows, const Arguments& arguments) {
  constexpr std::size_t kMostSideBySide = 4;
  const bool color = views::stdout_has_color();
  if (arguments.names.size() > 1 && rows.size() > 1 && rows.size() <= kMostSideBySide) {
    return views::chips_side_by_side(rows, color);
  }
  if (!arguments.sort && !arguments.min_memory && arguments.conditions.empty()) {
    return views::chips_text(rows, color);
  }
  const std::string last = arguments.conditions.empty() ? "" : arguments.conditions.back();
  const std::string figure = arguments.sort.value_or(last.substr(0, last.find_first_of("<>=")));
  return views::chips_table(rows, lowercase(trim(figure)), color);
}

int show(const Arguments& arguments) {
  const MachineOptions& options = MachineOptions::shared();
  const Format format = options.format();
  const Catalog chips = options.catalog();
  std::vector<const Chip*> models = named(chips, arguments.names);
  if (arguments.min_memory) catalog::keep_where(models, "memory>=" + *arguments.min_memory);
  for (const std::string& condition : arguments.conditions) catalog::keep_where(models, condition);
  if (arguments.sort) catalog::sort_by(models, *arguments.sort);
  std::vector<views::ChipRow> rows;
  // With no name, a mode lists only the chips that have it.
  const bool lenient =
      !arguments.names.empty() && catalog::any_chip_has(chips, arguments.partition);
  for (const Chip* chip : models) {
    const auto layout = catalog::find_layout(*chip, arguments.partition, lenient);
    if (layout) rows.push_back({chip, *layout});
  }
  if (rows.empty() && !models.empty()) {
    catalog::refuse_mode(arguments.names.empty() ? "the catalog" : join(arguments.names), models,
                         arguments.partition);
  }
  print(format == Format::json  ? views::chips_json(rows)
        : format == Format::csv ? views::chips_csv(rows)
                                : as_text(rows, arguments));
  return 0;
}

int check(const Arguments& arguments) {
  bool sound = true;
  const auto report = [&](const std::string& origin, const catalog::ChipFile& file) {
    for (const std::string& problem : file.problems)
      std::fputs((printable(problem) + "\n").c_str(), stderr);
    if (file.problems.empty())
      print(fmt::format("{}: {} chips, no problems\n", printable(origin), file.chips.size()));
    sound &= file.problems.empty();
  };
  for (const std::string& path : arguments.files) {
    report(path,
           catalog::read_chip_file(read_text_file(path, catalog::kMaxFileBytes), path, Catalog()));
  }
  if (arguments.files.empty()) {
    for (const catalog::BuiltinFile& file : catalog::builtin_files()) {
      report(file.origin(), catalog::read_chip_file(file.yaml(), file.origin()));
    }
  }
  return sound ? 0 : 2;
}

}  // namespace

void add_chips(Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  MachineOptions& options = MachineOptions::shared();
  Command command = root.subcommand("chips", "List, filter or compare the chips in the catalog");
  command
      .option("names", arguments->names, "NAME",
              "A chip, architecture, series or vendor; name several chips to compare them")
      .option("--min-memory", arguments->min_memory, "SIZE", "Only chips with this much memory")
      .option("--where", arguments->conditions, "CONDITION",
              "Only chips that meet it, as 'bf16>=900' or 'power<400'")
      .option("--sort", arguments->sort, "FIGURE",
              "The most first: memory, bandwidth, power, fabric, units, dies or a data type")
      .option("--partition", arguments->partition, "MODE", "As this mode or MIG profile cuts it")
      .example("accelscope chips gfx942")
      .example("accelscope chips h200 mi300x")
      .example("accelscope chips --min-memory 140GiB --sort bandwidth")
      .example("accelscope chips mi300x --partition cpx --json");
  options.add_catalog(command);
  options.add_formats(command);
  command.run([arguments] { return show(*arguments); });
  command.subcommand("check", "Check catalog files, or the built-in ones")
      .option("files", arguments->files, "FILE", "YAML files")
      .example("accelscope chips check my-chips.yaml")
      .run([arguments] { return check(*arguments); });
}

}  // namespace accelscope::cli
