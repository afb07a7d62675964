#include <fmt/compile.h>

#include "core/parse.hpp"
#include "core/text.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/pairer.hpp"
#include "trace/analysis/selection.hpp"
#include "trace/export/canvas.hpp"
#include "trace/source_facts.hpp"

namespace accelscope::trace {
namespace {

class CsvWriter final : public ScopeVisitor {
 public:
  CsvWriter(const Reader& reader, Selection& selection, Launches& launches, OutputBuffer& output)
      : reader_(reader), selection_(selection), launches_(launches), output_(output) {
    output_.text() += "source,launch,block,warp,lane,sm,kind,name,start_ns,duration_ns,value";
    output_.text() += detailed_ ? ",flow,attributes,stack" : "";
    output_.text() += named_ ? ",kernel\n" : "\n";
  }

  bool on_run(const Run& run) override {
    if (!selection_.has(run.track)) return false;
    if (is_of_ledger(reader_.info(), run)) {
      for (const Event& event : run.events) {
        if (event.kind != EventKind::amount) on_mark(run, event);
      }
      return false;
    }
    if (run.dropped != 0) {
      const std::string start = run.events.empty() ? "" : time(run.events.front().time_ns);
      add_row(run.track, run.sm, "dropped", "", start, "", std::to_string(run.dropped));
    }
    if (selection_.has_stall(run)) {
      add_row(run.track, run.sm, "stall", "", time(run.stall_at_ns), std::to_string(run.stall_ns));
    }
    return true;
  }

  void on_scope(const Scope& scope) override {
    if (!selection_.has(scope.name, scope.start_ns, scope.end_ns)) return;
    const char* kind = scope.shape == Scope::Shape::async ? "async" : "scope";
    add_row(*scope.track, scope.sm, scope.finished ? kind : "unfinished", reader_.name(scope.name),
            time(scope.start_ns), scope.finished ? std::to_string(scope.duration_ns) : "", "",
            details(scope.name, 0));
  }

  void on_span(const Run& run, const Scope& span, std::optional<std::uint64_t> amount) override {
    if (!selection_.has(span.name, span.start_ns, span.end_ns)) return;
    const std::string kind = attribute_text(reader_.details(span.name), attribute::kKind);
    add_row(run.track, run.sm, kind.empty() ? "span" : csv_cell(kind), reader_.name(span.name),
            time(span.start_ns), std::to_string(span.duration_ns),
            amount ? std::to_string(*amount) : "", details(span.name, run.flow));
  }

  void on_mark(const Run& run, const Event& event) override {
    if (!selection_.has(event)) return;
    const Source& source = reader_.info().sources[run.track.source];
    const std::string value = holds_millionths(source)
                                  ? fmt::format("{}", level_of(source, event.value))
                                  : value_text(event);
    add_row(run.track, run.sm, kind_name(event.kind), reader_.name(event.name), time(event.time_ns),
            "", value, details(event.name, 0));
  }

 private:
  [[nodiscard]] std::string time(std::int64_t time_ns) const {
    return std::to_string(time_ns - reader_.info().start_ns);
  }

  [[nodiscard]] std::string details(std::uint32_t name, std::uint64_t flow) const {
    if (!detailed_) return {};
    const Details none;
    const Details& own = reader_.details(name) != nullptr ? *reader_.details(name) : none;
    return fmt::format(",{},{},{}", flow != 0 ? std::to_string(flow) : "",
                       csv_cell(attributes_text(own.attributes)),
                       csv_cell(join(reader_.stack(own.stack), " < ")));
  }

  void add_row(const Track& track, std::uint32_t sm, std::string_view kind, std::string_view name,
               std::string_view start, std::string_view duration, std::string_view value = "",
               std::string_view details = ",,,") {
    if (place_.empty() || track != track_ || sm != sm_) {
      const Launch* launch = launches_.of(track);
      const Source& source = reader_.info().sources[track.source];
      place_ = csv_cell(source_title(source));
      place_ +=
          launch ? fmt::format(",{},{},{},{},{}", launches_.number(*launch), track.block,
                               track.warp, track.lane, knows_sms(source) ? std::to_string(sm) : "")
                 : fmt::format(",,{},,,", track.block);
      if (named_) kernel_ = ',' + csv_cell(launches_.name(launch ? launch->name : 0));
      track_ = track;
      sm_ = sm;
    }
    fmt::format_to(std::back_inserter(output_.text()), FMT_COMPILE("{},{},{},{},{},{}{}{}\n"),
                   place_, kind, csv_cell(name), start, duration, value, detailed_ ? details : "",
                   kernel_);
  }

  const Reader& reader_;
  Selection& selection_;
  Launches& launches_;
  OutputBuffer& output_;
  bool detailed_ = reader_.has_details();
  bool named_ = launches_.names().size() > 1;
  std::string place_;
  std::string kernel_;
  Track track_;
  std::uint32_t sm_ = 0;
};

}  // namespace

void write_csv(Reader& reader, const ExportOptions& options, OutputBuffer& output) {
  Launches launches(reader);
  Selection selection(reader, options.filter, launches);
  CsvWriter writer(reader, selection, launches, output);
  visit_scopes(reader, writer, options.progress);
  selection.check_all_found();
}

}  // namespace accelscope::trace
