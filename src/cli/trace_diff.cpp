#include "views/trace_diff.hpp"

#include <charconv>
#include <cmath>

#include "cli/trace_options.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "trace/source_facts.hpp"
#include "views/progress.hpp"
#include "views/table.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::cli {
namespace {

struct Options {
  std::string before;
  std::string after;
  std::vector<std::string> more_before;
  std::vector<std::string> more_after;
  std::string metric = "total";
  std::optional<std::string> threshold;
  std::optional<std::string> memory_threshold;
  FilterOptions part;
  bool beyond_noise = false;
  bool json = false;
};

std::optional<double> parse_percent(const char* option, const std::optional<std::string>& given) {
  if (!given) return std::nullopt;
  const std::string_view text = *given;
  const std::string_view digits = trim(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  double percent = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), percent);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(percent) ||
      percent < 0) {
    fail(ErrorCode::bad_input, "{}: \"{}\" is not a percentage such as 5 or 2.5%", option, text);
  }
  return percent;
}

trace::Summary summarize(const std::string& path, const Options& options) {
  trace::Reader reader(path);
  views::ProgressLine progress("Reading " + path);
  trace::Summary summary =
      trace::summarize(reader, {.filter = options.part.filter(), .progress = progress.callback()});
  progress.clear();
  warn_about(path, views::trace_warnings(summary));
  summary.launches = {};  // A diff has no use for them, and there may be millions.
  return summary;
}

std::vector<trace::Summary> summarize_all(const std::string& first,
                                          const std::vector<std::string>& rest,
                                          const Options& options) {
  std::vector<trace::Summary> runs{summarize(first, options)};
  for (const std::string& path : rest) runs.push_back(summarize(path, options));
  return runs;
}

int run(const Options& options) {
  const auto threshold = parse_percent("--threshold", options.threshold);
  const auto memory_threshold = options.memory_threshold
                                    ? parse_percent("--memory-threshold", options.memory_threshold)
                                    : threshold;
  const auto before = summarize_all(options.before, options.more_before, options);
  const auto after = summarize_all(options.after, options.more_after, options);
  trace::Diff diff =
      trace::diff(before, after, {lowercase(options.metric), threshold, options.beyond_noise});
  diff.peaks =
      trace::diff_peaks(peaks_of(options.before), peaks_of(options.after), memory_threshold);
  print_out(options.json ? views::diff_json(diff)
                         : views::diff_text(diff, views::stdout_has_color()));
  std::fflush(stdout);
  for (const std::string& warning : views::diff_warnings(diff)) log::warn("{}", warning);
  if (!memory_threshold && !options.beyond_noise) return 0;

  // Missing data makes a run look fast, and must not pass for it.
  if (diff.regressions != 0) {
    fail(ErrorCode::unavailable, "{} of {} scopes grew by more than {}{}{}", diff.regressions,
         diff.compared, threshold ? fmt::format("{}%", *threshold) : "",
         threshold && options.beyond_noise ? " and " : "",
         options.beyond_noise ? "their noise" : "");
  }
  bool compared_peaks = false;
  for (const trace::PeakChange& peak : diff.peaks) {
    compared_peaks |= peak.before_bytes && peak.after_bytes;
    if (peak.regressed)
      fail(ErrorCode::unavailable, "the peak memory of {} grew by more than {}%", peak.device,
           *memory_threshold);
  }
  if (options.memory_threshold && !compared_peaks)
    fail(ErrorCode::unavailable, "the traces have no ledger of the same device");
  if (diff.compared == 0 && !compared_peaks)
    fail(ErrorCode::unavailable, "the traces have no scope in common");
  const bool lumped = std::ranges::any_of(before, trace::has_lumped_rows) ||
                      std::ranges::any_of(after, trace::has_lumped_rows);
  if (lumped && (threshold || options.beyond_noise)) {
    fail(ErrorCode::unavailable,
         "some names share a row, in which one could grow unseen; choose some with --scope");
  }
  for (std::size_t run = 0; run < after.size(); ++run) {
    if (after[run].info.complete && after[run].dropped == 0) continue;
    fail(ErrorCode::unavailable, "{}: lacks events, so it cannot pass a threshold",
         run == 0 ? options.after : options.more_after[run - 1]);
  }
  return 0;
}

}  // namespace

void add_trace_diff(Command& trace) {
  const auto options = std::make_shared<Options>();
  Command command = trace.subcommand("diff", "Compare two runs by kernel, scope and peak memory");
  command.option("before", options->before, "FILE", "The baseline", Need::required)
      .option("after", options->after, "FILE", "The new run", Need::required)
      .option("--also-before", options->more_before, "FILE",
              "Another run of the baseline; may be repeated")
      .option("--also-after", options->more_after, "FILE", "Another new run; may be repeated")
      .option("--metric", options->metric, "NAME", "total (the default), self, mean, p50 or p99")
      .option("--threshold", options->threshold, "PERCENT",
              "Exit with 1 if a time or a peak grew by more")
      .option("--memory-threshold", options->memory_threshold, "PERCENT",
              "The same for peaks alone")
      .flag("--beyond-noise", options->beyond_noise,
            "Exit with 1 only if a time also grew by more than its noise")
      .flag("--json", options->json, "Print JSON");
  options->part.add_to(command);
  command.example("accelscope trace diff main.ascope change.ascope --metric p50 --threshold 5")
      .example("accelscope trace diff a1.ascope b.ascope --also-before a2.ascope --beyond-noise")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
