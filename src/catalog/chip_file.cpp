#include "catalog/chip_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "catalog/yaml_reader.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope::catalog {
namespace {

constexpr std::uint64_t kSchema = 1;
constexpr std::uint64_t kMaxPartitions = 256;
constexpr std::size_t kMaxModes = 64;
constexpr std::size_t kMaxSourceLength = 1000;
constexpr double kBandwidthTolerance = 0.03;

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool is_id_pair(std::string_view text) {
  const std::string_view vendor = take_until(text, ':');
  return is_hex(vendor, 4) && is_hex(text, 4);
}

bool is_pci_id(std::string_view text) {
  if (text.find('/') == text.npos) return is_id_pair(text);
  const std::string_view id = take_until(text, '/');
  return is_id_pair(id) && (is_hex(text, 2) || is_id_pair(text));
}

class ChipFileReader : YamlReader {
 public:
  ChipFileReader(std::string_view origin, const FindBase& find_base)
      : YamlReader(origin), find_base_(find_base) {}

  ChipFile read(const YamlNode& root) && {
    bool has_chips = false;
    const auto read_source = [&](const Field& f) { sources_[lowercase(f.key)] = short_text(f); };
    keys({"the catalog", root.line, root},
         {{"schema", [&](const Field& f) { read_schema(f); }},
          {"vendor", [&](const Field& f) { vendor_ = word(f); }},
          {"sources", [&](const Field& f) { entries(f, read_source); }},
          {"chips", [&](const Field& f) {
             has_chips = true;
             items(f, [&](const Field& item) { read_chip(item); });
           }}});
    if (!has_chips && problems().empty()) report(root.line, "missing key \"chips\"");
    return {std::move(chips_), problems()};
  }

 private:
  void read_schema(const Field& field) {
    if (count(field) > kSchema) {
      report(field.line, fmt::format("\"schema\" {} is newer than this accelscope reads ({})",
                                     field.value.text, kSchema));
    }
  }

  std::string short_text(const Field& field) {
    if (field.value.text.size() <= kMaxSourceLength) return text(field);
    expected(field, fmt::format("at most {} characters", kMaxSourceLength));
    return {};
  }

  // Keys become parts of selectors, so they hold no separators.
  std::string word(const Field& field) {
    std::string value = lowercase(short_text(field));
    if (value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != value.npos) {
      expected(field, "letters, digits, - and _");
    }
    return value;
  }

  void claim(const std::string& what, int line) {
    const auto [first, fresh] = claimed_.emplace(what, line);
    if (!fresh) report(line, fmt::format("duplicate {} (first on line {})", what, first->second));
  }

  void read_chip(const Field& entry) {
    Chip chip;
    chip.vendor = vendor_;
    mode_lines_.clear();
    int bandwidth_line = entry.line;
    const std::size_t problems_before = problems().size();
    const auto into = [this](std::string& target) {
      return [this, &target](const Field& f) { target = text(f); };
    };
    keys(entry,
         {{"chip", [&](const Field& f) { start_chip(f, chip); }},
          {"vendor", [&](const Field& f) { chip.vendor = word(f); }},
          {"name", into(chip.name)},
          {"aliases", [&](const Field& f) { chip.aliases = texts(f); }},
          {"series", into(chip.series)},
          {"architecture", into(chip.architecture)},
          {"arch", into(chip.arch)},
          {"note", into(chip.note)},
          {"pci", [&](const Field& f) { read_pci(f, chip); }},
          {"dies", [&](const Field& f) { chip.dies = count(f, kMaxPartitions); }},
          {"compute_units", [&](const Field& f) { chip.compute_units = count(f); }},
          {"caches", [&](const Field& f) { read_caches(f, chip); }},
          {"tflops", [&](const Field& f) { read_arithmetic(f, chip); }},
          {"power_w", [&](const Field& f) { chip.power_watts = count(f); }},
          {"host_link", into(chip.host_link)},
          {"fabric", into(chip.fabric)},
          {"fabric_gb_s", [&](const Field& f) { chip.fabric_bytes_per_second = rate(f, 1e9); }},
          {"memory", [&](const Field& f) { read_memory(f, chip.memory, bandwidth_line); }},
          {"compute_partitions", [&](const Field& f) { read_compute_modes(f, chip); }},
          {"memory_partitions", [&](const Field& f) { read_memory_modes(f, chip); }},
          {"mig", [&](const Field& f) { read_mig(f, chip); }},
          {"sources", [&](const Field& f) { read_sources(f, chip); }}});
    if (problems().size() == problems_before) {
      if (chip.key.empty()) report(entry.line, "missing key \"chip\"");
      if (chip.vendor.empty()) report(entry.line, "missing key \"vendor\"");
    }
    if (chip.name.empty()) chip.name = chip.key;
    check_modes(chip, entry.line);
    check_bandwidth(chip.memory, bandwidth_line);
    chips_.push_back(std::move(chip));
  }

  void start_chip(const Field& field, Chip& chip) {
    const std::string key = word(field);
    claim(fmt::format("chip \"{}\"", fold_name(key)), field.line);
    if (const Chip* base = find_base_ ? find_base_(key) : nullptr) {
      chip = *base;
    } else {
      chip.key = key;
    }
  }

  void read_pci(const Field& field, Chip& chip) {
    const auto into = [this](std::vector<std::string>& ids) {
      return [this, &ids](const Field& list) {
        ids.clear();
        items(list, [&](const Field& item) {
          ids.push_back(lowercase(trim(item.value.text)));
          if (!is_pci_id(ids.back())) return expected(item, "a PCI id such as \"1002:74a1\"");
          if (list.key != "shared") claim("PCI id " + ids.back(), item.line);
        });
      };
    };
    keys(field, {{"physical", into(chip.physical_ids)},
                 {"virtual", into(chip.virtual_ids)},
                 {"shared", into(chip.shared_ids)}});
  }

  void read_caches(const Field& field, Chip& chip) {
    chip.caches.clear();
    entries(field, [&](const Field& f) { chip.caches.push_back({lowercase(f.key), bytes(f)}); });
  }

  std::optional<std::uint64_t> rate(const Field& field, double unit) {
    const double value = parse_decimal(field.value.text).value_or(0);
    if (value >= 0.001 && value * unit <= 1e18) return std::llround(value * unit);
    expected(field, "a number above 0");
    return {};
  }

  void read_arithmetic(const Field& field, Chip& chip) {
    const std::vector<std::string> types(std::begin(kDataTypes), std::end(kDataTypes));
    chip.arithmetic.clear();
    entries(field, [&](const Field& f) {
      const std::string type = lowercase(f.key);
      if (std::count(types.begin(), types.end(), type) == 0) {
        return report(f.line,
                      fmt::format("unknown data type \"{}\"{}", f.key, suggest(type, types)));
      }
      chip.arithmetic.push_back({type, rate(f, 1e12).value_or(1)});
    });
  }

  void read_measured(const Field& field, ChipMemory& memory) {
    std::uint64_t total = 0;
    std::uint64_t reserved = 0;
    keys(field, {{"total", [&](const Field& f) { total = bytes(f); }},
                 {"reserved", [&](const Field& f) { reserved = bytes(f); }}});
    if (reserved == 0 || reserved >= total)
      return expected(field, "a total, and a smaller size that is reserved");
    memory.measured_total_bytes = total;
    memory.measured_reserved_bytes = reserved;
  }

  void read_memory(const Field& field, ChipMemory& memory, int& bandwidth_line) {
    const auto into = [this](std::optional<std::uint64_t>& target) {
      return [this, &target](const Field& f) { target = count(f); };
    };
    bandwidth_line = field.line;
    keys(field, {{"type", [&](const Field& f) { memory.type = text(f); }},
                 {"unified", [&](const Field& f) { memory.unified = boolean(f); }},
                 {"size",
                  [&](const Field& f) {
                    memory.size_bytes = bytes(f);
                    memory.measured_total_bytes = memory.measured_reserved_bytes = std::nullopt;
                  }},
                 {"measured", [&](const Field& f) { read_measured(f, memory); }},
                 {"stacks", into(memory.stacks)},
                 {"clock_mhz", into(memory.clock_mhz)},
                 {"bus_width_bits", into(memory.bus_width_bits)},
                 {"transfers_per_clock", into(memory.transfers_per_clock)},
                 {"bandwidth_gb_s", [&](const Field& f) {
                    memory.published_bytes_per_second = rate(f, 1e9);
                    bandwidth_line = f.line;
                  }}});
  }

  void read_modes(const Field& field, const Handler& read) {
    if (field.value.children.size() > 2 * kMaxModes) {
      return expected(field, fmt::format("at most {} modes", kMaxModes));
    }
    entries(field, [&](const Field& mode) {
      mode_lines_[mode.key] = mode.line;
      read(mode);
    });
  }

  void read_compute_modes(const Field& field, Chip& chip) {
    chip.compute_modes.clear();
    read_modes(field, [&](const Field& mode) {
      chip.compute_modes.push_back({mode.key, count(mode, kMaxPartitions)});
    });
  }

  void read_memory_modes(const Field& field, Chip& chip) {
    chip.memory_modes.clear();
    read_modes(field, [&](const Field& entry) {
      MemoryMode& mode = chip.memory_modes.emplace_back(MemoryMode{entry.key});
      keys(entry,
           {{"partitions", [&](const Field& f) { mode.partitions = count(f, kMaxPartitions); }},
            {"with", [&](const Field& f) { mode.compute_modes = texts(f); }}});
    });
  }

  void read_mig(const Field& field, Chip& chip) {
    chip.mig_profiles.clear();
    read_modes(field, [&](const Field& profile) {
      const std::string name = lowercase(profile.key);
      std::string_view size = name;
      const std::string_view slices = take_until(size, '.');
      const auto memory = parse_bytes(size.substr(0, size.find_first_of("+-")));
      if (!slices.ends_with('g') || memory.value_or(0) == 0) {
        return report(profile.line, fmt::format("\"{}\" is no MIG profile like 1g.10gb", name));
      }
      chip.mig_profiles.push_back({name, count(profile, kMaxPartitions), *memory});
    });
  }

  // An item is a name from the file's own "sources", or a citation in place.
  void read_sources(const Field& field, Chip& chip) {
    chip.sources = texts(field);
    for (std::string& source : chip.sources) {
      const auto named = sources_.find(lowercase(source));
      if (named != sources_.end()) source = named->second;
    }
  }

  void check_modes(Chip& chip, int chip_line) {
    const auto line_of = [&](const std::string& mode) {
      return mode_lines_.emplace(mode, chip_line).first->second;
    };
    for (const ComputeMode& mode : chip.compute_modes) {
      if (chip.dies % mode.partitions == 0) continue;
      report(line_of(mode.name),
             fmt::format("\"{}\": {} partitions do not divide the {} dies of {}", mode.name,
                         mode.partitions, chip.dies, chip.key));
    }
    for (MemoryMode& memory : chip.memory_modes) {
      for (std::string& name : memory.compute_modes) {
        const ComputeMode* compute = find_mode(chip.compute_modes, name);
        if (compute != nullptr && memory.partitions <= compute->partitions) {
          name = compute->name;
          continue;
        }
        report(line_of(memory.name),
               fmt::format("\"{}\" with \"{}\" is an illegal pair: {}", memory.name, name,
                           compute == nullptr ? chip.key + " has no such compute mode"
                                              : "memory partitions outnumber compute partitions"));
      }
    }
  }

  void check_bandwidth(const ChipMemory& memory, int line) {
    if (!memory.clock_mhz || !memory.bus_width_bits || !memory.transfers_per_clock ||
        !memory.published_bytes_per_second) {
      return;
    }
    const double published = static_cast<double>(*memory.published_bytes_per_second);
    const double derived = static_cast<double>(
        peak_bandwidth(*memory.clock_mhz, *memory.bus_width_bits, *memory.transfers_per_clock)
            .value_or(UINT64_MAX));
    if (std::abs(derived - published) <= kBandwidthTolerance * published) return;
    report(line, fmt::format("\"bandwidth_gb_s\" is {:g}, but {} MHz x {} bits x {} gives {:.1f}",
                             published / 1e9, *memory.clock_mhz, *memory.bus_width_bits,
                             *memory.transfers_per_clock, derived / 1e9));
  }

  const FindBase& find_base_;
  std::string vendor_;
  std::map<std::string, std::string> sources_;
  std::map<std::string, int> claimed_;
  std::map<std::string, int> mode_lines_;
  std::vector<Chip> chips_;
};

}  // namespace

ChipFile read_chip_file(std::string_view yaml, std::string_view origin, const FindBase& find_base) {
  return ChipFileReader(origin, find_base).read(*parse_yaml(yaml, origin));
}

ChipFile read_chip_file(std::string_view yaml, std::string_view origin, const Catalog& base) {
  std::map<std::string, const Chip*> by_key;
  for (const Chip* chip : base.chips()) by_key.emplace(fold_name(chip->key), chip);
  return read_chip_file(yaml, origin, [&](const std::string& key) {
    const auto found = by_key.find(fold_name(key));
    return found != by_key.end() ? found->second : nullptr;
  });
}

std::string fold_name(std::string_view name) {
  std::string folded = lowercase(name);
  std::erase_if(folded, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return folded;
}

}  // namespace accelscope::catalog
