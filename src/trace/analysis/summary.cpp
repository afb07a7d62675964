#include <tuple>

#include "accelscope/trace.hpp"
#include "core/fail.hpp"
#include "trace/analysis/device_work.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/histogram.hpp"
#include "trace/analysis/name_rows.hpp"
#include "trace/analysis/pairer.hpp"
#include "trace/analysis/selection.hpp"
#include "trace/format/block_times.hpp"

namespace accelscope::trace {
namespace {

class Summarizer final : public ScopeVisitor {
 public:
  Summarizer(Reader& reader, const SummaryOptions& options, const Launches* surveyed)
      : reader_(reader),
        selection_(reader, options.filter, surveyed),
        rows_(reader),
        launches_(reader.info()),
        overlap_names_(options.overlap) {
    for (const std::string& name : overlap_names_) overlapping_.push_back({reader, {name}});
  }

  [[gnu::always_inline]] bool on_run(const Run& run) override {
    launches_.add(run);
    if (is_of_ledger(info_, run) || !selection_.has(run.track)) return false;
    Extent extent;
    if (selection_.takes_whole_tracks()) {
      summary_.events += run.events.size();
      extent.add(run);
    } else {
      for (const Event& event : run.events) {
        if (!selection_.has(event)) continue;
        ++summary_.events;
        extent.add(event.time_ns, event.time_ns);
      }
    }
    if (!extent.empty()) {
      run_start_ns_ = run.events.front().time_ns;
      span_.add(extent.start_ns, extent.end_ns);
      if (is_kernel(run.track)) blocks_.add(run.track, run.sm, extent.start_ns, extent.end_ns);
    }
    summary_.dropped += run.dropped;
    if (selection_.has_stall(run)) {
      ++summary_.stalls;
      summary_.stall_ns += run.stall_ns;
    }
    return true;
  }

  [[gnu::always_inline]] void on_scope(const Scope& scope) override {
    if (!scope.finished) return;
    if (!overlapping_.empty()) [[unlikely]] {
      add_to_overlap(*scope.track, scope.name, {scope.start_ns, scope.end_ns});
    }
    if (!selection_.has(scope.name, scope.start_ns, scope.end_ns)) return;
    // A straggler can be silent for so long that its block has been forgotten.
    if (scope.start_ns < run_start_ns_ && is_kernel(*scope.track)) [[unlikely]] {
      blocks_.add(*scope.track, scope.sm, scope.start_ns, scope.end_ns);
    }
    const std::size_t row = 2 * rows_.of(scope.name) + (scope.shape == Scope::Shape::async ? 1 : 0);
    if (row >= scopes_.size()) [[unlikely]] {
      scopes_.resize(row + 1);
    }
    ScopeTotals& totals = scopes_[row];
    totals.durations.add(scope.duration_ns);
    totals.total_ns += scope.duration_ns;
    totals.self_ns += scope.self_ns;
  }

  void on_span(const Run& run, const Scope& span, std::optional<std::uint64_t> amount) override {
    const bool selected = selection_.has(span.name, span.start_ns, span.end_ns);
    if (selected) span_.add(span.start_ns, span.end_ns);
    if (info_.sources[run.track.source].kind != SourceKind::device) return on_scope(span);
    if (!overlapping_.empty()) add_to_overlap(run.track, span.name, {span.start_ns, span.end_ns});
    if (selected) device_work_.add(span, amount.value_or(0));
  }

  [[gnu::always_inline]] void on_mark(const Run& run, const Event& event) override {
    if (!selection_.has(event)) return;
    const std::uint32_t row = rows_.of(event.name);
    if (event.kind == EventKind::instant) {
      if (row >= instants_.size()) instants_.resize(row + 1);
      ++instants_[row];
      return;
    }
    const std::uint64_t source = event.kind == EventKind::gauge ? run.track.source : 0;
    const std::uint64_t key = source << 32 | row << 4 | static_cast<std::uint32_t>(event.kind);
    MarkTotals& totals = marks_[key];
    ++totals.count;
    totals.sum += event.value;
    totals.min = std::min(totals.min, static_cast<std::int64_t>(event.value));
    totals.max = std::max(totals.max, static_cast<std::int64_t>(event.value));
  }

  void on_unpaired(std::uint32_t name, bool lost) override {
    if (!selection_.has(name, INT64_MIN, INT64_MAX)) return;
    ++(lost ? summary_.cut : summary_.unbalanced);
    std::vector<std::string>& names = summary_.unbalanced_names;
    if (lost || names.size() == 8) return;
    const std::string& text = rows_.text(rows_.of(name));
    if (std::find(names.begin(), names.end(), text) == names.end()) names.push_back(text);
  }

  Summary finish() {
    selection_.check_all_found();
    summary_.info = reader_.info();
    summary_.dropped += summary_.info.untracked_dropped;
    summary_.span_ns = span_.length();
    list_scopes();
    list_marks();
    launches_.finish();
    launches_.find_kernels(reader_);
    device_work_.finish(summary_);
    for (const Launch& launch : launches_.all()) {
      if (selection_.has(launch)) summary_.launches.push_back(launch.stats);
    }
    summary_.slowest_blocks = blocks_.finish(launches_, summary_.info.start_ns);
    if (!overlapping_.empty()) {
      for (const NameMatcher& matcher : overlapping_) matcher.check_all_matched();
      summary_.overlap = overlap_.finish();
      summary_.overlap->first = overlap_names_[0];
      summary_.overlap->second = overlap_names_[1];
    }
    return std::move(summary_);
  }

 private:
  struct ScopeTotals {
    Histogram durations;
    std::uint64_t total_ns = 0;
    std::uint64_t self_ns = 0;
  };
  struct MarkTotals {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::int64_t min = INT64_MAX;
    std::int64_t max = INT64_MIN;
  };

  [[nodiscard]] bool is_kernel(const Track& track) const {
    return info_.sources[track.source].kind == SourceKind::kernel;
  }

  // Threads and imported streams are compared across their whole source.
  void add_to_overlap(const Track& track, std::uint32_t name, Extent time) {
    const Place place = is_kernel(track) ? block_of(track) : Place{.source = track.source};
    const std::int64_t start = std::max(time.start_ns, selection_.time().from_ns);
    const std::int64_t end = std::min(time.end_ns, selection_.time().to_ns);
    for (std::size_t which = 0; which < 2; ++which) {
      if (overlapping_[which].matches(name) && start < end) {
        overlap_.add(place, which, start, end);
      }
    }
  }

  void list_scopes() {
    for (std::size_t row = 0; row < scopes_.size(); ++row) {
      const auto& [durations, total, self] = scopes_[row];
      if (durations.count() == 0) continue;
      summary_.scopes.push_back({rows_.text(row / 2), durations.count(), total, self,
                                 durations.min(), durations.percentile(50),
                                 durations.percentile(99), durations.max(), row % 2 == 1});
    }
    std::sort(summary_.scopes.begin(), summary_.scopes.end(), [](const auto& a, const auto& b) {
      return std::tie(b.total_ns, a.name, a.async) < std::tie(a.total_ns, b.name, b.async);
    });
  }

  void list_marks() {
    for (std::size_t row = 0; row < instants_.size(); ++row) {
      if (instants_[row] != 0)
        summary_.marks.push_back({.name = rows_.text(row), .count = instants_[row]});
    }
    marks_.for_each([&](std::uint64_t key, const MarkTotals& totals) {
      MarkStats mark{rows_.text(static_cast<std::uint32_t>(key) >> 4),
                     static_cast<EventKind>(key & 15), static_cast<std::uint32_t>(key >> 32),
                     totals.count};
      if (mark.kind == EventKind::counter) mark.sum = static_cast<std::int64_t>(totals.sum);
      if (mark.kind == EventKind::counter || mark.kind == EventKind::gauge) {
        mark.min = totals.min;
        mark.max = totals.max;
      }
      summary_.marks.push_back(std::move(mark));
    });
    std::sort(summary_.marks.begin(), summary_.marks.end(), [](const auto& a, const auto& b) {
      return std::tie(a.kind, a.source, b.count, a.name) <
             std::tie(b.kind, b.source, a.count, b.name);
    });
  }

  Reader& reader_;
  const Info& info_ = reader_.info();
  Selection selection_;
  NameRows rows_;
  Launches launches_;
  SlowestBlocks blocks_;
  DeviceWork device_work_{reader_};
  std::vector<std::string> overlap_names_;
  std::vector<NameMatcher> overlapping_;
  OverlapMeter overlap_;
  std::vector<ScopeTotals> scopes_;  // Two for each row: plain, then async.
  std::vector<std::uint64_t> instants_;
  FlatMap<std::uint64_t, MarkTotals> marks_;
  std::int64_t run_start_ns_ = INT64_MIN;
  Extent span_;
  Summary summary_;
};

}  // namespace

Summary summarize(Reader& reader, const SummaryOptions& options) {
  if (!options.overlap.empty() && options.overlap.size() != 2) {
    fail(ErrorCode::bad_input, "an overlap is between two scopes, not {}", options.overlap.size());
  }
  const Launches surveyed =
      options.filter.launch ? survey_launches(reader) : Launches(reader.info());
  Summarizer summarizer(reader, options, &surveyed);
  reader.rewind();
  visit_scopes(reader, summarizer, options.progress);
  return summarizer.finish();
}

}  // namespace accelscope::trace
