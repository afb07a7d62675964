#include "trace/analysis/tail.hpp"

#include <fmt/core.h>

#include <tuple>

#include "core/text.hpp"
#include "core/units.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/kernel_names.hpp"
#include "trace/analysis/pairer.hpp"
#include "trace/analysis/selection.hpp"
#include "trace/source_facts.hpp"

namespace accelscope::trace {
namespace {

std::string place_text(const Reader& reader, const Track& track, Launches& launches) {
  const Launch* launch = launches.of(track);
  const Info& info = reader.info();
  const Source& source = info.sources[track.source];
  const auto kernels = std::count_if(info.sources.begin(), info.sources.end(),
                                     [](const Source& s) { return s.kind == SourceKind::kernel; });
  std::string text;
  if (!launch || kernels > 1) {
    text = source_title(source) + ' ';
  } else if (source.simulated) {
    text = "(simulated) ";
  }
  if (launch) text += fmt::format("launch {} ", launches.number(*launch));
  if (launch && launch->name != 0) text += '(' + bare_name(launches.name(launch->name)) + ") ";
  return printable(text + track_title(reader, track));
}

std::string time_text(const Reader& reader, std::int64_t time_ns) {
  return fmt::format("{:14.3f} us", static_cast<double>(time_ns - reader.info().start_ns) / 1e3);
}

struct Whereabouts final : ScopeVisitor {
  struct Last {
    Event event;
    std::uint32_t sm = 0;
    std::string open;
  };

  Whereabouts(const Info& trace, Selection& chosen) : info(trace), selection(chosen) {}

  bool on_run(const Run& run) override {
    const SourceKind kind = info.sources[run.track.source].kind;
    if (is_sampled(kind) || kind == SourceKind::device || kind == SourceKind::ledger) return false;
    if (!selection.has(run.track)) return false;
    if (run.last) {
      tracks.erase(run.track);
      ++finished;
    } else if (!run.events.empty()) {
      tracks[run.track] = {run.events.back(), run.sm};
    }
    return true;
  }

  void on_scope(const Scope& scope) override {
    if (!at_end || scope.finished || scope.shape == Scope::Shape::async) return;
    if (Last* last = tracks.find(*scope.track)) {
      last->open = at_end->name(scope.name) + (last->open.empty() ? "" : " > ") + last->open;
    }
  }

  const Info& info;
  Selection& selection;
  const Reader* at_end = nullptr;  // Set once all that is left are the scopes still open.
  FlatMap<Track, Last> tracks;
  std::uint64_t finished = 0;
};

}  // namespace

void tail_values(Reader& reader, const Filter& filter, const LineSink& print,
                 const std::function<bool()>& wait) {
  Launches launches(reader);
  Filter any_launch = filter;  // The launch that is asked for may not have started yet.
  any_launch.launch.reset();
  Selection selection(reader, any_launch, launches);
  FlatMap<std::uint64_t, std::string> names;
  const auto print_run = [&](const Run& run) {
    const Launch* launch = launches.of(run.track);
    if (filter.launch && (!launch || launches.number(*launch) != *filter.launch)) return;
    if (!selection.has(run.track)) return;
    std::string place;
    const auto where = [&]() -> const std::string& {
      return place.empty() ? place = place_text(reader, run.track, launches) : place;
    };
    if (run.dropped != 0) {
      print(fmt::format("{:17}  {}: {} events dropped\n", "", where(), run.dropped));
    }
    for (const Event& event : run.events) {
      if (!is_debug_value(event.kind) || !selection.has(event)) continue;
      if (names.size() == 1 << 16) names.clear();
      std::string& name = names[event.name];
      if (name.empty()) name = printable(reader.name(event.name));
      print(fmt::format("{}  {}: {} = {}\n", time_text(reader, event.time_ns), where(), name,
                        value_text(event)));
    }
  };
  do {
    reader.refresh();
    while (const Batch* batch = reader.next()) {
      for (const Run& run : batch->runs) print_run(run);
    }
  } while (!reader.info().closed && wait());
}

void print_whereabouts(Reader& reader, const Filter& filter, const LineSink& print) {
  Launches launches(reader);
  Selection selection(reader, filter, launches);
  Whereabouts found(reader.info(), selection);
  Pairer pairer(reader.info(), found);
  while (const Batch* batch = reader.next()) pairer.add(*batch);
  found.at_end = &reader;
  pairer.finish();

  using Order = std::tuple<std::size_t, std::uint32_t, std::uint64_t, unsigned, unsigned>;
  std::map<Order, std::string> lines;
  found.tracks.for_each([&](const Track& track, const Whereabouts::Last& last) {
    const Launch* launch = launches.of(track);
    const std::size_t number = launch ? launches.number(*launch) : SIZE_MAX;
    std::string what =
        fmt::format("{} {}", kind_name(last.event.kind), reader.name(last.event.name));
    if (has_value(last.event.kind) && last.event.kind != EventKind::span)
      what += " = " + value_text(last.event);
    if (!last.open.empty()) what += "; inside " + last.open;
    lines[{number, track.source, track.block, track.warp, track.lane}] = fmt::format(
        "{}  {}{}: {}\n", time_text(reader, last.event.time_ns),
        place_text(reader, track, launches),
        launch && knows_sms(reader.info().sources[track.source]) ? fmt::format(" on SM {}", last.sm)
                                                                 : "",
        printable(what));
  });
  for (const auto& [order, line] : lines) print(line);
  print(fmt::format("{} finished, {} not known to have finished\n", format_count(found.finished),
                    format_count(lines.size())));
}

}  // namespace accelscope::trace
