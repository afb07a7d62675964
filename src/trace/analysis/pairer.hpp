#pragma once

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/async_pairer.hpp"
#include "trace/analysis/flat_map.hpp"
#include "trace/analysis/scope.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {

/// What a Pairer calls. Make the visitor `final`, so that the calls are inlined.
struct ScopeVisitor {
  virtual ~ScopeVisitor() = default;
  /// Comes before the run's events. False skips them, and must hold for the whole track.
  virtual bool on_run(const Run& /*run*/) { return true; }
  /// Comes when a scope ends, so children come before their parent.
  virtual void on_scope(const Scope& /*scope*/) {}
  /// A scope that came as one event, with the `amount` after it. Those of a stream may overlap.
  virtual void on_span(const Run& /*run*/, const Scope& span,
                       std::optional<std::uint64_t> /*amount*/) {
    on_scope(span);
  }
  /// Any event that is no part of a scope.
  virtual void on_mark(const Run& /*run*/, const Event& /*event*/) {}
  /// A begin or end without a partner, which was either `lost` or never recorded.
  virtual void on_unpaired(std::uint32_t /*name*/, bool /*lost*/) {}
};

/// Turns a stream of runs into scopes. It remembers only tracks that have a scope open.
template <class Visitor>
class Pairer {
 public:
  static constexpr std::size_t kMaxDepth = 1024;
  static constexpr std::size_t kMaxOpenTracks = 1 << 18;

  Pairer(const Info& info, Visitor& visitor)
      : info_(info), visitor_(visitor), async_(info, [&visitor](const Scope& scope, bool lost) {
          if (!scope.finished) visitor.on_unpaired(scope.name, lost);
          visitor.on_scope(scope);
        }) {}

  void add(const Batch& batch) {
    if (batch.after_gap) {
      lossy_streams_.insert(batch.stream);
      give_up_on([&](const TrackState& state) { return state.stream == batch.stream; });
    }
    for (const Run& run : batch.runs) {
      if (visitor_.on_run(run)) add(run, batch.stream);
    }
    if (open_.size() > kMaxOpenTracks) {
      overflowed_ = true;
      give_up_on([](const TrackState&) { return true; });
    }
  }

  /// Delivers the scopes that are still open, as unfinished.
  void finish() {
    open_.for_each([&](const Track& track, TrackState& state) {
      abandon(track, state, state.stack.size(), !info_.complete);
    });
    open_.clear();
    async_.finish();
  }

 private:
  struct Open {
    std::int64_t start_ns = 0;
    std::uint64_t stalled_ns = 0;  // The track's total when it began.
    std::uint64_t children_ns = 0;
    std::uint32_t name = 0;
    bool crossing = false;
  };
  struct TrackState {
    std::vector<Open> stack;
    std::uint64_t stalled_ns = 0;
    std::int64_t last_ns = 0;
    std::uint32_t sm = 0;
    std::uint32_t stream = 0;
  };

  void add(const Run& run, std::uint32_t stream) {
    TrackState* known = open_.size() != 0 ? open_.find(run.track) : nullptr;
    TrackState& state = known ? *known : scratch_;
    state.sm = run.sm;
    state.stream = stream;
    if (run.dropped != 0) [[unlikely]] {
      lossy_streams_.insert(stream);
      abandon(run.track, state, state.stack.size(), true);
      if (run.events.empty()) {
        async_.add_drop(run.track, known ? state.last_ns + 1 : INT64_MIN);
      } else {
        async_.add_drop(run.track, run.events.front().time_ns);
      }
    }
    const Event* const stop = run.events.data() + run.events.size();
    for (const Event* next = run.events.data(); next != stop;) {
      const Event& event = *next++;
      if (event.kind == EventKind::begin) {
        if (state.stack.size() == kMaxDepth) [[unlikely]] {
          state.last_ns = event.time_ns;
          abandon(run.track, state, kMaxDepth / 2, false);
        }
        const Open open{event.time_ns, state.stalled_ns, 0, event.name, false};
        // Most scopes hold no others, and need no place on the stack.
        if (next != stop && next->kind == EventKind::end && next->name == event.name) {
          deliver(run.track, state, open, state.stack.size(), next++->time_ns, true);
        } else {
          state.stack.push_back(open);
        }
      } else if (event.kind == EventKind::end) {
        end(run.track, state, event);
      } else if (event.kind == EventKind::async_begin || event.kind == EventKind::async_end) {
        async_.add(run, event);
      } else if (event.kind < EventKind::span) [[likely]] {
        visitor_.on_mark(run, event);
      } else if (event.kind == EventKind::span) {
        const bool sized = next != stop && next->kind == EventKind::amount;
        deliver_span(run, state, event, sized ? std::optional(next->value) : std::nullopt);
      }
    }
    state.stalled_ns += run.stall_ns;
    if (!run.events.empty()) state.last_ns = run.events.back().time_ns;
    if (run.last && !state.stack.empty()) abandon(run.track, state, state.stack.size(), false);

    if (known && state.stack.empty()) {
      open_.erase(run.track);
    } else if (!known && !state.stack.empty()) {
      open_[run.track] = std::exchange(scratch_, {});
    }
  }

  void end(const Track& track, TrackState& state, const Event& event) {
    std::vector<Open>& stack = state.stack;
    if (!stack.empty() && stack.back().name == event.name) [[likely]] {
      deliver(track, state, stack.back(), stack.size() - 1, event.time_ns, true);
      stack.pop_back();
      return;
    }
    const auto found = std::find_if(stack.rbegin(), stack.rend(),
                                    [&](const Open& open) { return open.name == event.name; });
    if (found == stack.rend()) return visitor_.on_unpaired(event.name, lossy(state.stream));
    std::for_each(stack.rbegin(), found, [](Open& open) { open.crossing = true; });
    deliver(track, state, *found, stack.rend() - found - 1, event.time_ns, true);
    stack.erase(found.base() - 1);
  }

  [[gnu::always_inline]] void deliver(const Track& track, TrackState& state, const Open& open,
                                      std::size_t depth, std::int64_t end_ns, bool finished) {
    end_ns = std::max(end_ns, open.start_ns);
    const std::uint64_t whole = end_ns - open.start_ns;
    const std::uint64_t duration = whole - std::min(whole, state.stalled_ns - open.stalled_ns);
    Open* parent = depth != 0 ? &state.stack[depth - 1] : nullptr;
    if (parent && finished) parent->children_ns += duration;
    visitor_.on_scope(
        Scope{.track = &track,
              .start_ns = open.start_ns,
              .end_ns = end_ns,
              .duration_ns = static_cast<std::int64_t>(duration),
              .self_ns = static_cast<std::int64_t>(duration - std::min(duration, open.children_ns)),
              .name = open.name,
              .sm = state.sm,
              .depth = static_cast<std::uint32_t>(depth),
              .shape = open.crossing ? Scope::Shape::crossing : Scope::Shape::nested,
              .finished = finished,
              .starts_with_parent = parent && parent->start_ns == open.start_ns});
  }

  [[gnu::noinline]] void deliver_span(const Run& run, TrackState& state, const Event& event,
                                      std::optional<std::uint64_t> amount) {
    const std::int64_t duration = end_of(event) - event.time_ns;
    if (!state.stack.empty()) state.stack.back().children_ns += duration;
    visitor_.on_span(run,
                     {.track = &run.track,
                      .start_ns = event.time_ns,
                      .end_ns = end_of(event),
                      .duration_ns = duration,
                      .self_ns = duration,
                      .name = event.name,
                      .depth = static_cast<std::uint32_t>(state.stack.size())},
                     amount);
  }

  /// Gives up on the `count` innermost scopes.
  void abandon(const Track& track, TrackState& state, std::size_t count, bool lost) {
    for (; count != 0; --count, state.stack.pop_back()) {
      visitor_.on_unpaired(state.stack.back().name, lost || info_.untracked_dropped != 0);
      deliver(track, state, state.stack.back(), state.stack.size() - 1, state.last_ns, false);
    }
  }

  template <class Chosen>
  void give_up_on(const Chosen& chosen) {
    std::vector<Track> tracks;
    open_.for_each([&](const Track& track, TrackState& state) {
      if (!chosen(state)) return;
      abandon(track, state, state.stack.size(), true);
      tracks.push_back(track);
    });
    for (const Track& track : tracks) open_.erase(track);
  }

  [[nodiscard]] bool lossy(std::uint32_t stream) const {
    return overflowed_ || info_.untracked_dropped != 0 || lossy_streams_.contains(stream);
  }

  const Info& info_;
  Visitor& visitor_;
  AsyncPairer async_;
  FlatMap<Track, TrackState> open_;
  TrackState scratch_;
  std::unordered_set<std::uint32_t> lossy_streams_;
  bool overflowed_ = false;
};

inline void report_progress(const Progress& progress, const Batch& batch, const Info& info) {
  if (progress) progress(static_cast<double>(batch.offset) / static_cast<double>(info.bytes));
}

/// Reads the rest of the trace into `visitor`.
template <class Visitor>
void visit_scopes(Reader& reader, Visitor& visitor, const Progress& progress = {}) {
  Pairer<Visitor> pairer(reader.info(), visitor);
  while (const Batch* batch = reader.next()) {
    pairer.add(*batch);
    report_progress(progress, *batch, reader.info());
  }
  pairer.finish();
}

}  // namespace accelscope::trace
