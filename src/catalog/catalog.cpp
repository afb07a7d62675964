#include "accelscope/catalog.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "catalog/builtin.hpp"
#include "catalog/chip_file.hpp"
#include "catalog/match.hpp"
#include "catalog/yaml_tree.hpp"
#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope {

Catalog Catalog::from_environment() {
  Catalog result;
  const char* files = std::getenv("ACCELSCOPE_CATALOG");
  for (const std::string_view file : split(files != nullptr ? files : "", ':')) {
    if (!file.empty()) result.add_file(file);
  }
  return result;
}

void Catalog::add_file(const std::filesystem::path& path) {
  add_text(read_file(path, catalog::kMaxFileBytes), path.string());
}

void Catalog::add_text(std::string_view yaml, std::string_view origin) {
  catalog::ChipFile file =
      catalog::read_chip_file(normalize_text(std::string(yaml), origin), origin, *this);
  if (file.problems.size() == 1) throw Error(ErrorCode::bad_input, file.problems.front());
  if (!file.problems.empty()) {
    fail(ErrorCode::bad_input, "{}; `accelscope chips check` lists all {} problems",
         file.problems.front(), file.problems.size());
  }
  std::vector<std::shared_ptr<const Chip>> chips;
  chips.reserve(file.chips.size());
  for (Chip& chip : file.chips) chips.push_back(std::make_shared<const Chip>(std::move(chip)));
  added_.insert(added_.begin(), chips.begin(), chips.end());
}

std::vector<const Chip*> Catalog::chips(std::string_view vendor) const {
  const std::string wanted = lowercase(vendor);
  std::vector<const Chip*> found;
  std::set<std::string_view> keys;
  const auto offer = [&](const Chip& chip) {
    const bool overridden = !added_.empty() && !keys.insert(chip.key).second;
    if (!overridden && (wanted.empty() || chip.vendor == wanted)) found.push_back(&chip);
  };
  for (const auto& chip : added_) offer(*chip);
  for (const catalog::BuiltinFile& file : catalog::builtin_files()) {
    if (!wanted.empty() && file.vendor != wanted) continue;
    for (const Chip& chip : file.chips()) offer(chip);
  }
  return found;
}

const Chip* Catalog::find(std::string_view name) const {
  return catalog::find_named(chips(), name);
}

std::vector<const Chip*> Catalog::select(std::string_view name) const {
  if (const Chip* chip = find(name)) return {chip};
  const std::string folded = catalog::fold_name(name);
  std::vector<const Chip*> models;
  for (const Chip* chip : chips()) {
    const auto names_it = [&](const std::string* group) {
      return !folded.empty() && catalog::fold_name(*group) == folded;
    };
    const auto groups = {&chip->arch, &chip->architecture, &chip->series, &chip->vendor};
    if (std::any_of(groups.begin(), groups.end(), names_it)) models.push_back(chip);
  }
  if (models.empty()) {
    fail(ErrorCode::bad_input, "no chip or architecture is named \"{}\"{}; see `accelscope chips`",
         name, suggest(lowercase(name), catalog::keys_of(chips())));
  }
  return models;
}

std::uint64_t Catalog::total_dies(std::string_view chip, std::string_view partition) const {
  const std::vector<const Chip*> models = select(chip);
  // Keyed by the dies in a partition, with 0 for models that lack the mode.
  std::map<std::uint64_t, std::vector<std::string>> answers;
  const bool is_real = catalog::any_chip_has(*this, partition);
  for (const Chip* model : models) {
    const auto layout = catalog::find_layout(*model, partition, is_real);
    answers[layout ? layout->dies : 0].push_back(model->key);
  }
  if (answers.size() == 1) {
    if (answers.begin()->first == 0) catalog::refuse_mode(chip, models, partition);
    return answers.begin()->first;
  }
  std::vector<std::string> listed;
  listed.reserve(answers.size());
  for (const auto& [dies, keys] : answers) {
    listed.push_back(join(keys) + ": " + (dies == 0 ? "no such mode" : std::to_string(dies)));
  }
  fail(ErrorCode::bad_input, "the models of {} disagree on the dies{}{} ({}); name one", chip,
       partition.empty() ? "" : " in mode ", partition, join(listed, "; "));
}

}  // namespace accelscope
