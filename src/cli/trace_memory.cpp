#include <algorithm>

#include "cli/trace_options.hpp"
#include "core/fail.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "trace/export/pprof.hpp"
#include "views/ledger.hpp"
#include "views/table.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::cli {
namespace {

using Moment = trace::MemoryOptions::Moment;

struct Options {
  std::string path;
  std::optional<std::string> at;
  std::optional<std::string> since;
  std::optional<std::string> pprof;
  std::uint64_t top = 10;
  std::uint64_t frames = 6;
  bool json = false;
};

trace::MemoryOptions question_of(const Options& options) {
  trace::MemoryOptions question;
  if (options.since) question.since_ns = parse_time("--since", *options.since);
  const std::string at = lowercase(options.at.value_or(options.since ? "end" : "peak"));
  if (at == "end" || at == "oom") {
    question.at = at == "end" ? Moment::end : Moment::failure;
  } else if (at != "peak") {
    question.at = Moment::time;
    question.time_ns = parse_time("--at (peak, end, oom or a time)", at);
  }
  return question;
}

const char* words_for(Moment moment) {
  return moment == Moment::peak      ? "at the peak"
         : moment == Moment::end     ? "at the end"
         : moment == Moment::failure ? "when an allocation failed"
                                     : "at the time asked for";
}

int run(const Options& options) {
  trace::MemoryOptions question = question_of(options);
  trace::Reader reader(options.path);
  std::vector<DeviceLedger> ledgers = trace::explain_memory(reader, question);
  const auto grew = [](const DeviceLedger& ledger) { return !ledger.stacks.empty(); };
  if (options.since && !options.at && std::none_of(ledgers.begin(), ledgers.end(), grew)) {
    question.at = Moment::peak;  // The program cleaned up before it ended.
    ledgers = trace::explain_memory(reader, question);
  }
  warn_about(options.path, views::trace_warnings(reader.info()));
  const auto& sources = reader.info().sources;
  if (std::none_of(sources.begin(), sources.end(),
                   [](const auto& source) { return source.kind == trace::SourceKind::ledger; })) {
    fail(ErrorCode::unavailable,
         "{}: has no ledger of memory; `accelscope record` keeps one for a program that uses CUDA "
         "or OpenCL",
         options.path);
  }
  if (ledgers.empty() && question.at == Moment::failure)
    fail(ErrorCode::unavailable, "{}: no allocation failed", options.path);

  if (options.pprof) {
    OutputFile file(*options.pprof, {options.path});
    file.write(trace::pprof_profile(ledgers));
    file.commit();
  } else if (options.json) {
    print_out(views::ledger_json(ledgers, question.since_ns));
  } else {
    const views::LedgerStyle style{
        words_for(question.at), question.since_ns, options.top != 0 ? options.top : SIZE_MAX,
        options.frames != 0 ? options.frames : SIZE_MAX, views::stdout_has_color()};
    for (const DeviceLedger& ledger : ledgers)
      print_out((&ledger != ledgers.data() ? "\n" : "") + views::ledger_text(ledger, style));
  }
  return 0;
}

}  // namespace

void add_trace_memory(Command& trace) {
  const auto options = std::make_shared<Options>();
  trace.subcommand("memory", "Show who holds device memory, and from which line")
      .option("trace", options->path, "FILE", "The trace", Need::required)
      .option("--at", options->at, "WHEN", "peak (the default), end, oom, or a time such as 2.5s")
      .option("--since", options->since, "TIME", "Show what grew from then to the end, or to --at")
      .option("--top", options->top, "N", "Stacks to list: 10 by default, 0 for all")
      .option("--frames", options->frames, "N", "Frames of each stack: 6 by default, 0 for all")
      .flag("--json", options->json, "Print JSON")
      .option("--pprof", options->pprof, "FILE", "Write a pprof profile instead")
      .example("accelscope trace memory run.ascope --at oom")
      .example("accelscope trace memory run.ascope --since 20s")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
