#include "catalog/figures.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "catalog/chip_file.hpp"
#include "core/fail.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope::catalog {
namespace {

struct Figure {
  std::string name;
  std::function<Fact(const Chip&)> of;
  std::string unit;  ///< What a bare number is in; empty for a size or a count.
  double scale = 1;
};

Figure find_figure(std::string_view name) {
  std::vector<Figure> all{
      {"memory", [](const Chip& chip) { return chip.memory.size_bytes; }},
      {"bandwidth", [](const Chip& chip) { return bandwidth(chip.memory); }, "GB/s", 1e9},
      {"fabric", [](const Chip& chip) { return chip.fabric_bytes_per_second; }, "GB/s", 1e9},
      {"power", [](const Chip& chip) { return chip.power_watts; }, "W"},
      {"units", [](const Chip& chip) { return chip.compute_units; }},
      {"dies", [](const Chip& chip) { return chip.dies; }}};
  for (const char* type : kDataTypes) {
    all.push_back(
        {type, [type](const Chip& chip) { return arithmetic(chip, type); }, "TFLOPS", 1e12});
  }
  std::vector<std::string> names;
  for (const Figure& figure : all) {
    if (figure.name == lowercase(trim(name))) return figure;
    names.push_back(figure.name);
  }
  fail(ErrorCode::bad_input, "\"{}\" is no figure of a chip{}; there are {}", name,
       suggest(lowercase(name), names), join(names));
}

double parse_amount(const Figure& figure, std::string_view text) {
  if (figure.name == "memory") {
    const std::uint64_t bytes = parse_bytes(text).value_or(0);
    if (bytes >= kMiB) return static_cast<double>(bytes);
    fail(ErrorCode::bad_input, "\"{}\" is not a size with its unit, such as 140GiB", text);
  }
  text = trim(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit = lowercase(trim(text.substr(digits.size())));
  const bool is_terabytes = figure.unit == "GB/s" && unit == "tb/s";
  const auto number = parse_decimal(digits);
  if (!number || !(unit.empty() || unit == lowercase(figure.unit) || is_terabytes)) {
    fail(ErrorCode::bad_input, "{}: \"{}\" is not a number{}{}", figure.name, text,
         figure.unit.empty() ? "" : " of ", figure.unit);
  }
  return std::round(*number * (is_terabytes ? 1e12 : figure.scale));
}

}  // namespace

Fact derived_bandwidth(const ChipMemory& memory) {
  if (!memory.clock_mhz || !memory.bus_width_bits || !memory.transfers_per_clock) return {};
  const Count peak =
      peak_bandwidth(*memory.clock_mhz, *memory.bus_width_bits, *memory.transfers_per_clock);
  return peak ? Fact(*peak) : std::nullopt;
}

Fact bandwidth(const ChipMemory& memory) {
  return memory.published_bytes_per_second ? memory.published_bytes_per_second
                                           : derived_bandwidth(memory);
}

Fact arithmetic(const Chip& chip, std::string_view type) {
  for (const ChipArithmetic& peak : chip.arithmetic) {
    if (peak.type == type) return peak.operations_per_second;
  }
  return {};
}

void keep_where(std::vector<const Chip*>& chips, std::string_view condition) {
  const std::size_t at = std::min(condition.find_first_of("<>="), condition.size());
  const std::size_t end = std::min(condition.find_first_not_of("<>=", at), condition.size());
  const std::string_view sign = condition.substr(at, end - at);
  if (sign != "<" && sign != "<=" && sign != "=" && sign != ">=" && sign != ">") {
    fail(ErrorCode::bad_input, "\"{}\" is not a condition such as 'memory>=140GiB', in quotes",
         condition);
  }
  const Figure figure = find_figure(condition.substr(0, at));
  const double limit = parse_amount(figure, condition.substr(end));
  std::erase_if(chips, [&](const Chip* chip) {
    const Fact fact = figure.of(*chip);
    if (!fact) return true;
    const auto value = static_cast<double>(*fact);
    return sign.find(value < limit ? '<' : value > limit ? '>' : '=') == sign.npos;
  });
}

void sort_by(std::vector<const Chip*>& chips, std::string_view figure) {
  const auto of = find_figure(figure).of;
  std::stable_sort(chips.begin(), chips.end(),
                   [&](const Chip* a, const Chip* b) { return of(*a) > of(*b); });
}

}  // namespace accelscope::catalog
