#include "trace/analysis/spans.hpp"

#include <sys/mman.h>

#include "trace/analysis/event_text.hpp"
#include "trace/analysis/pairer.hpp"
#include "trace/analysis/selection.hpp"
#include "trace/source_facts.hpp"

namespace accelscope::trace {
namespace {

enum Kind : std::uint8_t { kScope, kAsync, kKernel, kCopy, kGap };

// With small pages, faulting a column in takes longer than reading the trace.
template <class T>
void reserve_large(std::vector<T>& column, std::size_t rows) {
  constexpr std::uintptr_t kPage = 2 << 20;
  column.reserve(rows);
  const auto start = (reinterpret_cast<std::uintptr_t>(column.data()) + kPage - 1) & -kPage;
  const auto end = reinterpret_cast<std::uintptr_t>(column.data() + rows) & -kPage;
  if (start < end) ::madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
}

class Gatherer final : public ScopeVisitor {
 public:
  Gatherer(const Reader& reader, Launches& launches, Selection& selection, Spans& spans)
      : reader_(reader), launches_(launches), selection_(selection), spans_(spans) {
    for (std::uint32_t name = 1; name < launches.names().size(); ++name) {
      spans_.texts.push_back(launches.name(name));
    }
    for (const Launch& launch : launches.all()) {
      if (!launch.kernel.empty())
        launch_at_[key_of(launch.kernel)] = &launch - launches.all().data();
    }
  }

  bool on_run(const Run& run) override {
    if (is_of_ledger(info_, run) || !selection_.has(run.track)) return false;
    if (const Launch* launch = launches_.of(run.track); launch && !selection_.has(*launch)) {
      return false;
    }
    spans_.dropped += run.dropped;
    const std::uint32_t* role = roles_.size() != 0 ? roles_.find(run.track) : nullptr;
    role_ = role != nullptr ? *role : 0;
    if (role != nullptr && run.last) roles_.erase(run.track);
    in_stretch_ = false;
    return true;
  }

  void on_mark(const Run& run, const Event& event) override {
    if (event.kind != EventKind::role) return;
    role_ = text_of(event.name);
    if (!run.last) roles_[run.track] = role_;
    in_stretch_ = false;
  }

  [[gnu::always_inline]] void on_scope(const Scope& scope) override {
    if (!scope.finished || !selection_.has(scope.name, scope.start_ns, scope.end_ns)) return;
    const bool async = scope.shape == Scope::Shape::async;
    if (!in_stretch_ || async) [[unlikely]] {
      begin_stretch(scope, async ? kAsync : kScope);
    }
    add(scope);
  }

  void on_span(const Run& run, const Scope& span, std::optional<std::uint64_t>) override {
    if (info_.sources[run.track.source].kind != SourceKind::device) return on_scope(span);
    if (!selection_.has(span.name, span.start_ns, span.end_ns)) return;
    const Kind* known = kinds_.find(span.name);
    const Kind kind = known != nullptr ? *known : kinds_[span.name] = kind_of(span.name);
    Spans::Stretch& stretch = begin_stretch(span, kind);
    if (kind == kKernel) {
      stretch.kernel = text_of(span.name);
      const std::uint64_t* launch = launch_at_.find(key_of({span.start_ns, span.end_ns}));
      if (launch != nullptr) stretch.launch = static_cast<std::int64_t>(*launch);
    }
    add(span);
  }

  void on_unpaired(std::uint32_t name, bool /*lost*/) override {
    if (selection_.has(name, INT64_MIN, INT64_MAX)) ++spans_.unpaired;
  }

 private:
  static Place key_of(const Extent& time) {
    return {static_cast<std::uint64_t>(time.start_ns), static_cast<std::uint64_t>(time.end_ns)};
  }

  [[nodiscard]] Kind kind_of(std::uint32_t name) const {
    const std::string kind = attribute_text(reader_.details(name), attribute::kKind);
    return kind == "gap" ? kGap : kind == "copy" ? kCopy : kKernel;
  }

  [[gnu::always_inline]] void add(const Scope& scope) {
    spans_.name.push_back(text_of(scope.name));
    spans_.start_ns.push_back(scope.start_ns - info_.start_ns);
    spans_.duration_ns.push_back(scope.duration_ns);
    spans_.self_ns.push_back(scope.self_ns);
    spans_.depth.push_back(static_cast<std::uint16_t>(scope.depth));
    ++spans_.stretches.back().rows;
  }

  [[gnu::noinline]] Spans::Stretch& begin_stretch(const Scope& scope, Kind kind) {
    const Track& track = *scope.track;
    Spans::Stretch& stretch = spans_.stretches.emplace_back();
    stretch.block = static_cast<std::int64_t>(track.block);
    stretch.source = track.source;
    stretch.kind = kind;
    in_stretch_ = kind == kScope;
    if (const Launch* launch = launches_.of(track)) {
      stretch.launch = static_cast<std::int64_t>(launches_.number(*launch));
      stretch.kernel = launch->name;
      stretch.role = kind == kScope ? role_ : 0;
      if (knows_sms(info_.sources[track.source])) stretch.sm = static_cast<std::int32_t>(scope.sm);
      stretch.warp = static_cast<std::int16_t>(track.warp);
      stretch.lane = static_cast<std::int16_t>(track.lane);
    }
    return stretch;
  }

  [[gnu::always_inline]] std::uint32_t text_of(std::uint32_t name) {
    return name < text_by_name_.size() && text_by_name_[name] != 0 ? text_by_name_[name]
                                                                   : add_text(name);
  }

  [[gnu::noinline]] std::uint32_t add_text(std::uint32_t name) {
    std::uint32_t& text = text_by_plain_name_[reader_.plain_name(name)];
    if (text == 0) {
      text = spans_.texts.size();
      spans_.texts.push_back(reader_.name(name));
    }
    if (name >= kMaxNames) return text;
    if (name >= text_by_name_.size()) text_by_name_.resize(name + 1);
    return text_by_name_[name] = text;
  }

  const Reader& reader_;
  const Info& info_ = reader_.info();
  Launches& launches_;
  Selection& selection_;
  Spans& spans_;
  std::vector<std::uint32_t> text_by_name_;
  FlatMap<std::uint64_t, std::uint32_t> text_by_plain_name_;
  FlatMap<std::uint64_t, Kind> kinds_;
  FlatMap<Place, std::uint64_t> launch_at_;  // By the times of its kernel's span.
  FlatMap<Track, std::uint32_t> roles_;
  std::uint32_t role_ = 0;
  bool in_stretch_ = false;
};

}  // namespace

Spans read_spans(Reader& reader, const Filter& filter) {
  Launches launches(reader);
  Selection selection(reader, filter, launches);
  Spans spans;
  if (selection.takes_everything()) {
    // A scope is two events. The bound keeps a wrong header from asking for too much.
    const std::size_t rows = std::min(reader.info().events / 2, 4 * reader.info().bytes);
    reserve_large(spans.name, rows);
    for (auto* column : {&spans.start_ns, &spans.duration_ns, &spans.self_ns}) {
      reserve_large(*column, rows);
    }
    reserve_large(spans.depth, rows);
  }
  Gatherer gatherer(reader, launches, selection, spans);
  reader.rewind_kernels(selection.time_of_launches());
  visit_scopes(reader, gatherer);
  if (!selection.all_found()) selection.look_everywhere(reader);
  selection.check_all_found();
  spans.dropped += reader.info().untracked_dropped;
  return spans;
}

}  // namespace accelscope::trace
