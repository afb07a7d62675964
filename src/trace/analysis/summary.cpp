#include <tuple>

#include "accelscope/trace.hpp"
#include "core/fail.hpp"
#include "trace/analysis/device_work.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/findings.hpp"
#include "trace/analysis/name_rows.hpp"
#include "trace/analysis/pairer.hpp"
#include "trace/analysis/scope_table.hpp"
#include "trace/analysis/selection.hpp"
#include "trace/format/block_times.hpp"

namespace accelscope::trace {
namespace {

class Summarizer final : public ScopeVisitor {
 public:
  Summarizer(Reader& reader, const SummaryOptions& options, Launches& launches)
      : reader_(reader), options_(options), launches_(launches) {
    for (const std::string& name : options.overlap) overlapping_.push_back({reader, {name}});
  }

  void read() {
    reader_.rewind_kernels(selection_.time_of_launches());
    visit_scopes(reader_, *this, options_.progress);
    if (!selection_.all_found() || !std::ranges::all_of(overlapping_, &NameMatcher::all_matched)) {
      selection_.look_everywhere(reader_, overlapping_);
    }
  }

  [[gnu::always_inline]] bool on_run(const Run& run) override {
    if (!in_kernel_ || !meter_.is_at(run.track)) [[unlikely]] {
      if (!turn_to(run)) return false;
    }
    if (in_kernel_) meter_.add(run);
    if (!selection_.has(run.track)) return false;
    if (in_kernel_) {
      meter_.follow(run);
      role_ = meter_.warp().role;
      row_kind_ = run.track.lane == 0 ? RowKind::scope : RowKind::other_lanes;
    }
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
      if (in_kernel_) blocks_.add(run.track, run.sm, extent.start_ns, extent.end_ns);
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
    if (scope.shape == Scope::Shape::async) [[unlikely]] {
      return add_async(scope);
    }
    const RowKey row(rows_.of(scope.name), row_kind_);
    ScopeTable::Entry& entry = table_.entry(role_, row, scope.name);
    entry.add(scope.duration_ns, scope.self_ns);
    if (takes_long_way_ | entry.site.is_site | entry.site.is_wait) [[unlikely]] {
      add_the_rest(scope, row, entry);
    }
  }

  void on_span(const Run& run, const Scope& span, std::optional<std::uint64_t> amount) override {
    const bool selected = selection_.has(span.name, span.start_ns, span.end_ns);
    if (selected) span_.add(span.start_ns, span.end_ns);
    if (info_.sources[run.track.source].kind != SourceKind::device) return on_scope(span);
    if (!overlapping_.empty()) add_to_overlap(run.track, span.name, {span.start_ns, span.end_ns});
    if (!selected) return;
    const std::optional<RowKind> kind = device_work_.add(span, amount.value_or(0));
    if (kind && options_.by != GroupBy::none) {
      add_to_group(span, LaunchMeter::kNoRole, {rows_.of(span.name), *kind});
    }
  }

  [[gnu::always_inline]] void on_mark(const Run& run, const Event& event) override {
    if (event.kind == EventKind::role && in_kernel_) [[unlikely]] {
      role_ = meter_.warp().role = table_.role_named(event.name);
    }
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
    if (event.kind == EventKind::counter) {
      if (totals.count == 0 && !NameRows::is_shared(row))
        totals.site = site_kind(reader_, event.name);
      if (totals.site.is_site && totals.site.is_wait && in_kernel_) add_wait(run, event, row);
    }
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
    table_.end_turn(in_kernel_ ? &meter_ : nullptr);
    summary_.info = reader_.info();
    summary_.dropped += summary_.info.untracked_dropped;
    summary_.span_ns = span_.length();
    summary_.launches = meter_.finish();
    table_.list(meter_, summary_);
    list_marks();
    list_groups();
    device_work_.finish(summary_);
    summary_.lines = list_lines(reader_, launches_, meter_.crews(), table_.role_names());
    list_findings();
    summary_.slowest_blocks = blocks_.finish(launches_, summary_.info.start_ns);
    if (!overlapping_.empty()) {
      for (const NameMatcher& matcher : overlapping_) matcher.check_all_matched();
      summary_.overlap = overlap_.finish();
      summary_.overlap->first = options_.overlap[0];
      summary_.overlap->second = options_.overlap[1];
    }
    return std::move(summary_);
  }

 private:
  struct MarkTotals {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::int64_t min = INT64_MAX;
    std::int64_t max = INT64_MIN;
    SiteKind site;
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

  // To another launch, or to a run from outside kernels. False if it is not wanted.
  [[gnu::noinline]] bool turn_to(const Run& run) {
    const bool to_kernel = is_kernel(run.track);
    if (to_kernel || in_kernel_) table_.end_turn(in_kernel_ ? &meter_ : nullptr);
    in_kernel_ = to_kernel && (meter_.is_at(run.track) || meter_.turn_to(run.track));
    takes_long_way_ = !in_kernel_ || options_.by != GroupBy::none;
    role_ = LaunchMeter::kNoRole;
    row_kind_ = RowKind::scope;
    return to_kernel ? in_kernel_ : !is_of_ledger(info_, run);
  }

  [[gnu::noinline]] void add_the_rest(const Scope& scope, RowKey row, ScopeTable::Entry& entry) {
    if (!in_kernel_) {
      entry.totals.add(static_cast<double>(scope.duration_ns));
      entry.selves.add(static_cast<double>(scope.self_ns));
    } else if (entry.site.is_site || entry.site.is_wait) {
      meter_.add_site(scope.name, entry.site.is_wait ? scope.self_ns : scope.duration_ns);
    }
    if (options_.by != GroupBy::line || entry.site.is_site) add_to_group(scope, role_, row);
  }

  // It may end in another warp than it began in, so it has no role.
  [[gnu::noinline]] void add_async(const Scope& scope) {
    const RowKey row(rows_.of(scope.name), RowKind::async);
    ScopeTable::Entry& entry = table_.entry(LaunchMeter::kNoRole, row, scope.name);
    entry.add(scope.duration_ns, scope.self_ns);
    if (!is_kernel(*scope.track)) {
      entry.totals.add(static_cast<double>(scope.duration_ns));
      entry.selves.add(static_cast<double>(scope.self_ns));
    }
    if (options_.by != GroupBy::line) add_to_group(scope, LaunchMeter::kNoRole, row);
  }

  // One warp's sum for a site. That time is already part of the scopes around the site.
  [[gnu::noinline]] void add_wait(const Run& run, const Event& event, std::uint32_t name_row) {
    const auto time_ns = std::max<std::int64_t>(bounded_time(event.value), 0);
    meter_.add_site(event.name, time_ns);
    const RowKey row(name_row, RowKind::wait);
    if (run.track.lane != 0) return;
    table_.entry(role_, row, event.name).add(time_ns, 0);
    add_to_group({.track = &run.track, .duration_ns = time_ns}, role_, row);
  }

  void add_to_group(const Scope& scope, std::uint32_t role, RowKey row) {
    if (options_.by == GroupBy::none) return;
    if (const auto key = group_of(*scope.track, row)) {
      groups_.add(*key, role, row, scope.duration_ns, scope.self_ns);
    }
  }

  std::optional<Groups::Key> group_of(const Track& track, RowKey row) {
    const Launch* launch = launches_.of(track);
    if (options_.by == GroupBy::stream && !launch) return {{track.source, track.block}};
    if (options_.by == GroupBy::kernel && row.kind() == RowKind::kernel) {
      return {{0, kernel_group(row.name_row())}};
    }
    if (launch == nullptr) return std::nullopt;
    switch (options_.by) {
      case GroupBy::kernel:
        return {{0, launch->name}};
      case GroupBy::launch:
        return {{0, launches_.number(*launch)}};
      case GroupBy::block:
        return {{0, track.block}};
      case GroupBy::warp:
        return {{0, track.warp}};
      case GroupBy::line:
        return {{0, row.name_row()}};
      default:
        return std::nullopt;
    }
  }

  // A kernel's spans join the scopes of its launches, if it has any.
  std::uint64_t kernel_group(std::uint32_t name_row) {
    if (const std::uint64_t* known = kernel_groups_.find(name_row)) return *known;
    const auto& names = launches_.names();
    const std::size_t index =
        std::ranges::find_if(
            names, [&](const auto& name) { return name && *name == rows_.text(name_row); }) -
        names.begin();
    return kernel_groups_[name_row] = index < names.size() ? index : names.size() + name_row;
  }

  [[nodiscard]] std::string group_title(Groups::Key key) const {
    const auto [source, number] = key;
    const std::size_t named = launches_.names().size();
    switch (options_.by) {
      case GroupBy::kernel:
        if (number >= named) return rows_.text(number - named);
        return number != 0 ? launches_.name(number) : "(no name)";
      case GroupBy::stream:
        return source_title(info_.sources[source]) + ", " +
               track_title(reader_, {.block = number, .source = source});
      case GroupBy::launch:
        return launches_.title(launches_.all()[number]);
      case GroupBy::block:
        return fmt::format("block {}", number);
      case GroupBy::warp:
        return fmt::format("warp {}", number);
      default:
        return rows_.text(number);
    }
  }

  void list_groups() {
    summary_.by = options_.by;
    summary_.groups = options_.by == GroupBy::role
                          ? table_.by_role()
                          : groups_.list([this](Groups::Key key) { return group_title(key); },
                                         rows_, table_.role_names());
    if (options_.by == GroupBy::line) {
      // A line is no whole to take a share of. `Summary::lines` has the role's time.
      for (Group& group : summary_.groups) {
        for (Group::Row& row : group.scopes) row.share.reset();
      }
    }
    if (options_.by != GroupBy::kernel && options_.by != GroupBy::block) return;
    const auto longest = [](const Group& group) {
      std::pair<std::uint64_t, std::uint64_t> times;  // Of whole kernels, then inside them.
      for (const Group::Row& row : group.scopes) {
        (row.kind == "kernel" ? times.first : times.second) += row.self_ns;
      }
      return times;
    };
    std::ranges::stable_sort(summary_.groups, std::greater(), longest);
  }

  // What a filter leaves out would look like idle time or like a warp that is missing.
  void list_findings() {
    const Filter& filter = options_.filter;
    find_stalls(launches_, meter_, summary_);
    find_slower_twins(device_work_, summary_);
    if (filter.block || filter.warp || !filter.names.empty()) return;
    const bool all_kernels = !filter.launch && !filter.kernel;
    if (all_kernels) find_idle_devices(device_work_, summary_);
    if (selection_.has_window()) return;
    find_uneven_work(reader_, launches_, meter_, table_.role_names(), summary_);
    if (all_kernels) find_growing_memory(reader_, summary_);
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
  const SummaryOptions& options_;
  Launches& launches_;
  Selection selection_{reader_, options_.filter, launches_};
  NameRows rows_{reader_};
  ScopeTable table_{reader_, rows_};
  LaunchMeter meter_{launches_, selection_, info_};
  // These four are of the current run.
  bool in_kernel_ = false;
  bool takes_long_way_ = true;
  RowKind row_kind_ = RowKind::scope;
  std::uint32_t role_ = LaunchMeter::kNoRole;
  Groups groups_;
  FlatMap<std::uint64_t, std::uint64_t> kernel_groups_;
  SlowestBlocks blocks_;
  DeviceWork device_work_{reader_};
  std::vector<NameMatcher> overlapping_;
  OverlapMeter overlap_;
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
  Launches launches(reader);
  Summarizer summarizer(reader, options, launches);
  summarizer.read();
  return summarizer.finish();
}

}  // namespace accelscope::trace
