#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/input_file.hpp"
#include "core/output_file.hpp"
#include "report/ledgers.hpp"
#include "report/timeline.hpp"
#include "stacks/symbols.hpp"
#include "support/files.hpp"
#include "targets.hpp"
#include "trace/analysis/tail.hpp"
#include "trace/import/import.hpp"
#include "trace/merge.hpp"
#include "views/ledger.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::fuzz {
namespace {

using namespace trace;

const test::TempDir& scratch() {
  static const test::TempDir dir;
  return dir;
}

std::string output_bytes() { return read_file(scratch() / "output", 256 << 20); }

void expect_json(std::string_view text) {
  expect(nlohmann::json::accept(text), "what is written as JSON is JSON");
}

void expect_output_holds(std::uint64_t events) {
  Reader reader(scratch() / "output");
  const Summary summary = summarize(reader);
  expect(summary.info.damage.empty(), "a trace that we wrote has no damage");
  expect(summary.events == events, "a trace that we wrote holds every event");
}

Filter filter_for(std::size_t choice) {
  if (choice % 8 == 0) return {.time = {150, 50'000}, .names = {"load"}};
  if (choice % 8 == 1) return {.launch = 0, .block = 0};
  return {};
}

void summary(std::string_view input, const Filter& filter) {
  Reader reader = Reader::from_buffer(input);
  SummaryOptions options{filter};
  if (filter.launch) options.overlap = {"tile", "load"};
  options.by = static_cast<GroupBy>(input.size() / 8 % 8);
  const Summary found = summarize(reader, options);
  expect(!views::summary_text(found).empty(), "a summary has text");
  expect_json(views::summary_json(found));
  (void)views::summary_csv(found);
  (void)views::trace_warnings(found);
}

template <ExportFormat format>
void export_as(std::string_view input, const Filter& filter) {
  export_trace(scratch().write("input", input), scratch() / "output", {format, filter});
  if (format == ExportFormat::chrome || format == ExportFormat::xrt) expect_json(output_bytes());
}

void tail(std::string_view input, const Filter& filter) {
  Reader reader = Reader::from_buffer(input);
  const auto print = [](std::string_view line) {
    expect(line.find('\033') == line.npos, "a name cannot steer the terminal");
  };
  tail_values(reader, filter, print, [] { return false; });
  print_whereabouts(reader, filter, print);
}

void page(std::string_view input, const Filter& filter) {
  Reader reader = Reader::from_buffer(input);
  report::TimelineOptions options{.budget = {.cells = 1024, .items = filter.launch ? 4U : 64U}};
  if (!filter.names.empty()) options.window = {0, reader.info().end_ns - reader.info().start_ns};
  expect_json(report::read_timeline(reader, options).json);
}

void memory(std::string_view input, const Filter& filter) {
  Reader reader = Reader::from_buffer(input);
  MemoryOptions options{.at = filter.launch ? MemoryOptions::Moment::failure
                                            : MemoryOptions::Moment::peak};
  if (!filter.names.empty()) options.since_ns = filter.time.from_ns;
  const std::vector<DeviceLedger> ledgers = explain_memory(reader, options);
  for (const DeviceLedger& ledger : ledgers) {
    expect(views::ledger_text(ledger, {}).find('\033') == std::string::npos,
           "a frame cannot steer the terminal");
  }
  expect_json(views::ledger_json(ledgers));
  expect_json(report::compact(report::ledgers_json(reader)));
}

void merge(std::string_view input, const Filter& /*filter*/) {
  Reader reader = Reader::from_buffer(input);
  const std::uint64_t events = summarize(reader).events;
  merge_traces({scratch().write("input", input), scratch().write("again", input)},
               scratch() / "output");
  expect_output_holds(2 * events);
  merge_traces({scratch() / "input", scratch() / "again"}, scratch() / "output",
               {.trusts_inputs = true});
  Reader copied(scratch() / "output");
  expect(summarize(copied).events == 2 * events, "copying whole blocks keeps each event");
}

// A newline, which ends each text seed, chooses the defaults.
ImportOptions import_options(unsigned choice) {
  constexpr std::array kLayouts{"counted", "pairs", "triples"};
  constexpr std::array kClocks{1e-3, 1250.0, 1e12};
  ImportOptions options{.frames = (choice & 1) != 0};
  if (const unsigned layout = choice >> 1 & 3) options.layout = kLayouts[layout - 1];
  if (const unsigned segments = choice >> 3 & 3) options.segments = segments;
  if (const unsigned clock = choice >> 5 & 3) options.clock_mhz = kClocks[clock - 1];
  return options;
}

}  // namespace

// One use for each input keeps runs short. Mutations change the size, and so try them all.
void trace_file(std::string_view input) {
  constexpr std::array kUses{summary,
                             export_as<ExportFormat::perfetto>,
                             export_as<ExportFormat::chrome>,
                             export_as<ExportFormat::csv>,
                             export_as<ExportFormat::xrt>,
                             export_as<ExportFormat::pprof>,
                             memory,
                             tail,
                             page,
                             merge};
  kUses[input.size() % kUses.size()](input, filter_for(input.size() / kUses.size()));
}

void elf_file(std::string_view input) {
  constexpr std::array<std::uint64_t, 4> kAddresses{0, 1, 0x1000, UINT64_MAX};
  const stacks::Functions found = stacks::find_functions(input, kAddresses);
  for (const std::string_view name : found.names) {
    expect(name.empty() || input.find(name) != input.npos, "a function's name is in the file");
  }
}

void foreign_files(std::string_view input) {
  if (input.empty()) return;
  const ImportOptions options = import_options(static_cast<std::uint8_t>(input.back() ^ '\n'));
  input.remove_suffix(1);
  using Path = std::filesystem::path;
  const auto take_last = [&](std::string_view mark) -> std::optional<Path> {
    const std::size_t at = input.rfind(mark);
    if (at == input.npos) return {};
    const std::string_view last = std::exchange(input, input.substr(0, at)).substr(at);
    return scratch().write(std::string(mark), last.substr(mark.size()));
  };
  const std::optional<Path> names = take_last("=names=");
  const std::optional<Path> second = take_last("=next=");
  std::vector<Path> files{scratch().write("input", input)};
  if (second) files.push_back(*second);
  expect_output_holds(import_files(files, names, scratch() / "output", options).events);
}

}  // namespace accelscope::fuzz
