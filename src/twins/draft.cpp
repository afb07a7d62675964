#include "twins/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/log.hpp"
#include "stacks/symbols.hpp"
#include "trace/format/format.hpp"

namespace accelscope::twins {
namespace {
namespace fs = std::filesystem;

constexpr std::uintmax_t kMostCachedBytes = 256 << 20;
constexpr const char* kExtension = ".twin";

Draft by_the_pass(const Kernel& kernel, const ptx::TwinOptions& options, std::uint32_t capability) {
  const ptx::Program& program = kernel.image->program_with(kernel.name, capability);
  const ptx::Function& source = *program.kernel(kernel.name);
  ptx::TwinWriter writer(program, ptx::built_in_routines(), options);
  std::vector<std::string> left_out;
  const ptx::Probes probes = writer.add(source);
  for (const ptx::Site& site : probes.sites) {
    if (site.is_left_out) left_out.push_back(site.name());
  }
  const auto trades = [](const ptx::Statement& each) { return each.is("setmaxnreg"); };
  return {writer.text(),
          writer.linked(),
          writer.copied(),
          std::move(left_out),
          std::ranges::any_of(source.body, trades),
          source.parameter_count,
          probes.sheet};
}

// Two builds of one version may write different twins, so this library's file stands for the pass.
std::string this_build() {
  const fs::path library = stacks::module_at(reinterpret_cast<void*>(this_build)).value().path;
  std::error_code ignored;
  return fmt::format("{} {} {}", library.string(), fs::file_size(library, ignored),
                     fs::last_write_time(library, ignored).time_since_epoch().count());
}

// Ties an entry to its key, so that one that is damaged or half written is not believed.
std::string seal_of(std::string_view key, std::string_view entry) {
  return fmt::format("{:016x}", trace::checksum(key) ^ trace::checksum(entry));
}

// A file has its seal, a line of JSON and the PTX.
std::optional<Draft> read(const fs::path& path, std::string_view key) try {
  const std::string file = read_file(path, kMostCachedBytes);
  const std::string_view entry = std::string_view(file).substr(file.find('\n') + 1);
  if (!file.starts_with(seal_of(key, entry) + '\n')) return std::nullopt;
  const std::size_t end = entry.find('\n');
  const auto facts = nlohmann::json::parse(entry.substr(0, end));
  Draft draft{std::string(entry.substr(end + 1)), facts[0], facts[1], facts[2], facts[3], facts[4]};
  if (facts.size() > 5) draft.sheet = {facts[5], facts[6]};
  return draft;
} catch (const Error&) {
  return std::nullopt;
}

void remove_the_oldest(const fs::path& cache) {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> files;
  for (const fs::directory_entry& file : fs::directory_iterator(cache)) {
    if (file.path().extension() == kExtension) files.emplace(file.last_write_time(), file);
  }
  std::uintmax_t bytes = 0;
  for (const auto& [time, file] : files) {
    bytes += file.file_size();
    if (bytes > kMostCachedBytes) fs::remove(file);
  }
}

void write(const fs::path& path, std::string_view key, const Draft& draft) try {
  auto facts = nlohmann::json::array(
      {draft.linked, draft.copied, draft.left_out, draft.trades_registers, draft.parameter_count});
  if (draft.sheet) {
    facts.emplace_back(draft.sheet->roles);
    facts.emplace_back(draft.sheet->waits);
  }
  const std::string entry = facts.dump() + '\n' + draft.ptx;
  fs::create_directories(path.parent_path());
  std::ofstream(path) << seal_of(key, entry) << '\n' << entry;
  remove_the_oldest(path.parent_path());
} catch (const std::exception& error) {
  log::debug("a twin was not cached: {}", error.what());
}

}  // namespace

Draft draft_of(const Kernel& kernel, const ptx::TwinOptions& options, std::uint32_t capability,
               const fs::path& cache) {
  if (cache.empty()) return by_the_pass(kernel, options, capability);
  static const auto* const build = new std::string(this_build());
  const std::string key = fmt::format(
      "{} {} {} {} {} {} {} {} {}", *build, kernel.image->checksum(), capability, kernel.name,
      options.suffix, options.probes.kinds.name(), options.probes.shows_hangs,
      options.probes.is_offered_sheets, options.most_registers);
  const fs::path path = cache / fmt::format("{:016x}{}", trace::checksum(key), kExtension);
  if (std::optional<Draft> kept = read(path, key)) return *std::move(kept);
  Draft draft = by_the_pass(kernel, options, capability);
  write(path, key, draft);
  return draft;
}

}  // namespace accelscope::twins
