#include "trace/merge.hpp"

#include <map>
#include <set>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "trace/analysis/flat_map.hpp"
#include "trace/analysis/launches.hpp"
#include "trace/analysis/window_filter.hpp"
#include "trace/format/format.hpp"
#include "trace/format/stored_block.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::trace {
namespace {

namespace fs = std::filesystem;

void align(Alignment& input, const Info& reference) {
  const Origin& ours = input.info.origin;
  const Origin& theirs = reference.origin;
  if (ours.realtime_ns == 0) {
    input.basis = Alignment::Basis::start;
    input.shift_ns = reference.start_ns - input.info.start_ns;
    return;
  }
  const std::int64_t shift = bounded_time((ours.realtime_ns - ours.monotonic_ns) -
                                          (theirs.realtime_ns - theirs.monotonic_ns));
  // A time namespace moves CLOCK_MONOTONIC within one boot, by far more than a clock is adjusted.
  const bool same_boot = !ours.boot_id.empty() && ours.boot_id == theirs.boot_id;
  if (&input.info == &reference || (same_boot && std::abs(shift) < 1'000'000'000)) return;
  const bool same_host = !ours.host.empty() && ours.host == theirs.host &&
                         (same_boot || ours.boot_id.empty() || theirs.boot_id.empty());
  input.basis = same_host ? Alignment::Basis::same_host : Alignment::Basis::wall_clock;
  input.shift_ns = shift;
}

/// What the pieces of one recording share.
struct Series {
  std::uint64_t flow_shift = 0;
  std::map<std::pair<SourceKind, std::string>, std::uint32_t> sources;
};

/// Copies one input, giving its sources, names and flows new numbers.
class Copier {
 public:
  Copier(Writer& writer, Alignment& input, bool labelled, Series& series, WindowFilter* filter)
      : writer_(writer),
        input_(input),
        reader_(input.path),
        labelled_(labelled),
        series_(series),
        earlier_sources_(series.sources),
        filter_(filter) {
    const auto& sources = reader_.info().sources;
    if (filter_ != nullptr && std::any_of(sources.begin(), sources.end(), [](const Source& source) {
          return source.kind == SourceKind::kernel;
        })) {
      launches_.emplace(reader_);
    }
  }

  void copy(bool is_trusted, const std::function<void(std::uint64_t)>& reached) {
    Reader::Taker take;
    if (is_trusted && input_.shift_ns == 0) take = std::bind_front(&Copier::copy_whole, this);
    while (const Batch* batch = reader_.next_but(take)) {
      Writer::Stream& stream = stream_for(batch->stream);
      if (batch->after_gap) stream.mark_gap();
      for (const Run& run : batch->runs) {
        Run copy = translate(run);
        if (filter_ == nullptr || cut_to_windows(run.track, copy)) stream.append(copy);
      }
      stream.flush();
      reached(batch->offset);
    }
    const Info& info = input_.info = reader_.info();
    for (std::uint32_t source = 0; source < info.sources.size(); ++source) source_for(source);
    if (!info.sources.empty()) writer_.add_dropped(source_for(0), info.untracked_dropped);
    for (const std::string& warning : info.warnings) writer_.add_warning(warning);
    if (info.complete) return;
    std::vector<TimeRange> lost = info.lost_times;
    for (TimeRange& range : lost) range = {shifted(range.from_ns), shifted(range.to_ns)};
    writer_.mark_incomplete(lost);
    // Otherwise its own warning has said why, such as that a kernel faulted.
    if (info.closed && info.damage.empty() && lost.empty()) return;
    writer_.add_warning(
        fmt::format("{} was cut short or damaged", input_.path.filename().string()));
  }

 private:
  [[nodiscard]] std::int64_t shifted(std::int64_t time) const {
    return bounded_time(time) + input_.shift_ns;
  }
  [[nodiscard]] std::uint64_t flow_for(std::uint64_t flow) const {
    return flow != 0 ? flow + series_.flow_shift : 0;
  }

  Writer::Stream& stream_for(std::uint32_t old) {
    return streams_.try_emplace(old, writer_).first->second;
  }

  // A kernel source needs its launches indexed, and a launch event has a flow for its value.
  bool copy_whole(const StoredBlock& block) {
    const BlockHeader& header = block.header();
    const SourceKind kind = reader_.info().sources[header.source].kind;
    const auto stays = [&](const BlockDecoder::Symbol& symbol) {
      return symbol.kind != EventKind::launch &&
             (filter_ == nullptr || kind == SourceKind::ledger ||
              filter_->keeps_all(symbol.kind, header.first_ns, header.last_ns));
    };
    if (kind == SourceKind::kernel || !std::ranges::all_of(block.symbols(), stays)) return false;
    stream_for(header.stream)
        .append(block, source_for(header.source), series_.flow_shift,
                std::bind_front(&Copier::name_for, this));
    return true;
  }

  // False if nothing of the run is left.
  bool cut_to_windows(const Track& old, Run& run) {
    if (const Launch* launch = launches_ ? launches_->of(old) : nullptr) {
      return launch->extent.empty() ||
             filter_->touches(shifted(launch->extent.start_ns), shifted(launch->extent.end_ns));
    }
    if (reader_.info().sources[old.source].kind == SourceKind::ledger) return true;
    filter_->apply(run.track, events_);
    run.events = events_;
    return !events_.empty() || run.dropped != 0;
  }

  std::uint32_t source_for(std::uint32_t old) {
    const auto [entry, added] = sources_.try_emplace(old);
    if (!added) return entry->second;
    Source source = reader_.info().sources[old];
    const Origin& origin = reader_.info().origin;
    if (labelled_) {
      source.name += origin.pid != 0 ? fmt::format(" [{} pid {}]", origin.host, origin.pid)
                                     : fmt::format(" [{}]", input_.path.filename().string());
    }
    const std::pair key(source.kind, source.name);
    const bool is_new = !earlier_sources_.contains(key);
    entry->second =
        is_new ? series_.sources[key] = writer_.add_source(source) : earlier_sources_[key];
    for (const std::uint64_t track : reader_.labelled_tracks(old))
      writer_.label_track(entry->second, track, reader_.track_label(old, track));
    if (!is_new) return entry->second;
    const std::int64_t error = reader_.clock_error_ns(old);
    if (error != 0) writer_.add_clock_sync(entry->second, {.error_ns = error});
    input_.error_ns = std::max(input_.error_ns, error);
    return entry->second;
  }

  std::uint32_t name_for(std::uint32_t old) {
    if ((old & kNumericId) != 0) return old;
    if (const std::uint32_t* known = names_.find(old)) return *known;
    Details details = reader_.details(old) != nullptr ? *reader_.details(old) : Details();
    details.stack = stack_for(details.stack);
    return names_[old] = writer_.intern(reader_.name(old), details);
  }

  std::uint32_t stack_for(std::uint32_t old) {
    std::vector<std::uint32_t> unknown;
    for (; old != 0 && !stacks_.find(old); old = reader_.frame(old).caller) unknown.push_back(old);
    std::uint32_t stack = old != 0 ? stacks_[old] : 0;
    for (; !unknown.empty(); unknown.pop_back()) {
      stacks_[unknown.back()] = stack =
          writer_.add_frame(stack, reader_.frame(unknown.back()).text);
    }
    return stack;
  }

  Run translate(Run run) {
    run.track.source = source_for(run.track.source);
    events_.assign(run.events.begin(), run.events.end());
    for (Event& event : events_) {
      event.time_ns = shifted(event.time_ns);
      event.name = name_for(event.name);
      if (event.kind == EventKind::launch) event.value = flow_for(event.value);
    }
    run.events = events_;
    run.flow = flow_for(run.flow);
    run.stall_at_ns = shifted(run.stall_at_ns);
    return run;
  }

  Writer& writer_;
  Alignment& input_;
  Reader reader_;
  bool labelled_;
  Series& series_;
  decltype(Series::sources) earlier_sources_;
  WindowFilter* filter_;
  std::optional<Launches> launches_;
  std::map<std::uint32_t, Writer::Stream> streams_;
  std::map<std::uint32_t, std::uint32_t> sources_;
  FlatMap<std::uint64_t, std::uint32_t> names_;
  FlatMap<std::uint64_t, std::uint32_t> stacks_;
  std::vector<Event> events_;
};

}  // namespace

std::vector<Alignment> merge_traces(const std::vector<fs::path>& inputs, const fs::path& output,
                                    const MergeOptions& options) {
  if (inputs.empty()) fail(ErrorCode::bad_input, "there are no traces to merge");
  std::vector<Alignment> alignments;
  std::set<fs::path> seen;
  double all_bytes = 0;
  for (const fs::path& path : inputs) {
    alignments.push_back({path, Reader(path).info()});
    all_bytes += static_cast<double>(alignments.back().info.bytes);
    if (!seen.insert(fs::weakly_canonical(path)).second) {
      fail(ErrorCode::bad_input, "{}: is given twice, which would double its events",
           path.string());
    }
  }
  const auto dated = std::find_if(alignments.begin(), alignments.end(), [](const Alignment& input) {
    return input.info.origin.realtime_ns != 0;
  });
  const Info& reference = (dated != alignments.end() ? *dated : alignments.front()).info;
  for (Alignment& input : alignments) align(input, reference);

  OutputFile file(output, inputs);
  Writer writer(file, reference.origin);
  std::optional<WindowFilter> filter(options.windows);
  std::map<std::size_t, Series> series;
  std::uint64_t done = 0;
  for (std::size_t i = 0; i < alignments.size(); ++i) {
    Alignment& input = alignments[i];
    const std::size_t number = options.series.empty() ? i : options.series.at(i);
    Series& own = series.try_emplace(number, Series{hash_of(number)}).first->second;
    Copier(writer, input, options.label_sources && inputs.size() > 1, own,
           filter ? &*filter : nullptr)
        .copy(options.trusts_inputs, [&](std::uint64_t offset) {
          if (options.progress) options.progress(static_cast<double>(done + offset) / all_bytes);
        });
    done += input.info.bytes;
    if (input.basis != Alignment::Basis::same_clock) writer.add_warning(describe(input));
  }
  writer.finish();
  file.commit();
  return alignments;
}

std::string describe(const Alignment& alignment) {
  const std::string name = alignment.path.filename().string();
  const std::string error = format_duration(static_cast<double>(alignment.error_ns));
  if (alignment.basis == Alignment::Basis::same_clock) {
    return fmt::format("{}: on the reference clock; alignment error at most {}", name, error);
  }
  if (alignment.basis == Alignment::Basis::same_host) {
    return fmt::format(
        "{}: aligned by the same host's wall clock; alignment error {} plus any adjustment of that "
        "clock during the run",
        name, error);
  }
  if (alignment.basis == Alignment::Basis::wall_clock) {
    return fmt::format(
        "{}: aligned by wall clock; alignment error {} plus the difference between the hosts' "
        "clocks, which the traces cannot show",
        name, error);
  }
  return fmt::format("{}: has no host time and was moved to the start; alignment error unknown",
                     name);
}

}  // namespace accelscope::trace
