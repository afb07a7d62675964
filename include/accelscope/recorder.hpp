#pragma once

// Records events inside a kernel. It builds as C++17 with nvcc or NVRTC, and for CPU threads with
// any other compiler. Define ACCELSCOPE_DISABLE to leave nothing in the kernel.
//
//   __global__ void kernel(accelscope::Timeline timeline) {
//     accelscope::Recorder recorder(timeline);
//     auto scope = recorder.scope<"work">();
//   }

#include "detail/loop.hpp"
#include "detail/steps.hpp"
#include "timeline.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {

#ifdef ACCELSCOPE_DISABLE
inline namespace disabled {
constexpr bool kRecorderEnabled = false;
#else
inline namespace enabled {
constexpr bool kRecorderEnabled = true;
#endif

class Group;

/// Make one in each thread, once in a launch, and pass it on by reference. The lowest lane that
/// makes it gets the warp's ring; events that only other lanes reach take a slower, lossless way.
class Recorder : public detail::Events<Recorder> {
 public:
  ACCELSCOPE_INLINE explicit Recorder(Timeline timeline) : handle_(timeline.handle) {
    if (!kRecorderEnabled || handle_ == 0) return;
    const auto owner = detail::Owner::of(detail::Team::present());
    const protocol::u32 ordinal =
        detail::selected_ordinal(detail::control_of(handle_), owner);
    if (ordinal == detail::kUnselected) return;
    cursor_ = detail::open_track(handle_, ordinal, owner);
    if (!owner.team.leads()) cursor_.limit = 0;
    rivals_ = warp::lanes_below();
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  ACCELSCOPE_INLINE ~Recorder() { send_if(cursor_.has_ring() || lost_ != 0, detail::kLeave); }

  /// For hot code: tests for room once, so that the group's events need no branch.
  /// An event takes one word, or two if it has a value or an id above 65,535.
  template <unsigned Words>
  [[nodiscard]] ACCELSCOPE_INLINE Group reserve();

  /// For hot loops: calls `body(group, i)` for i from 0 to `count` - 1, with room for `Words` each
  /// time. The test for room is paid once in many turns.
  template <unsigned Words, class Index, class Body>
  ACCELSCOPE_INLINE void repeat(Index count, Body&& body);

  /// The fastest way, for loops whose turns all have the same events: runs the steps in order, for
  /// i from 0 to `count` - 1. A step is `scoped(name, steps...)`, `marked(name)` or a callable that
  /// takes i. It needs as many lanes as a turn has events, all with the same `count`.
  template <class Index, class... Steps>
  ACCELSCOPE_INLINE void loop(Index count, Steps... steps);

  /// Sends this warp's events to the host now.
  ACCELSCOPE_INLINE void flush() {
    send_if(cursor_.has_ring() || lost_ != 0, detail::kMakeRoom);
  }

 private:
  friend Group;
  friend detail::Events<Recorder>;
  friend Scope<Recorder>;

  ACCELSCOPE_INLINE Group reserve_words(unsigned words);

  ACCELSCOPE_INLINE void drop_if(bool wanted, double events) const {
    warp::add_if(wanted, &detail::control_of(handle_)->dropped, events);
  }

  ACCELSCOPE_INLINE void send_if(bool wanted, detail::Request request) {
    if (!kRecorderEnabled || looping_) return;
    const protocol::u32 together = warp::active();
    if (ACCELSCOPE_UNLIKELY(warp::any(together, wanted))) {
      drop_if(lost_ != 0, lost_);
      lost_ = 0;
      cursor_ = detail::slow_path(handle_, cursor_, request, 0);
    }
  }

  // Sending is kept out of a span: its end is stamped before, and all else after.
  ACCELSCOPE_INLINE void make_room(bool mine, detail::Entry entry, bool extended, bool ending) {
    using namespace detail;
    const u32 request = mine ? entry.tag | kRecord | (ending ? kEnding : kMakeRoom) : kMakeRoom;
    const u64 ended = ending ? warp::cycles() : 0;
    cursor_ = extended || ACCELSCOPE_INLINE_SLOW_PATH
                  ? slow_path(handle_, cursor_, request, extended ? entry.payload : 0, ended)
                  : slow_path(handle_, cursor_, request, ended);
  }

  ACCELSCOPE_INLINE bool lacks_room(bool mine, protocol::u32 together) const {
    return warp::any(together, mine && cursor_.is_full());
  }

  ACCELSCOPE_INLINE void emit(detail::Entry entry, bool extended, bool ending) {
    if (!kRecorderEnabled) return;
    const protocol::u32 together = warp::active();
    const bool mine = (together & rivals_) == 0;
    if (looping_) return drop_if(mine, 1);
    if (ACCELSCOPE_UNLIKELY(lacks_room(mine, together))) make_room(mine, entry, extended, ending);
    cursor_.note_time(cursor_.append_if(mine, entry, extended));
  }

  struct Begun {
    bool mine;
    bool needs_test;
  };

  // If the beginning finds room at once, its lane has a ring and does not flush each event. Then
  // the end may go beyond the limit, and needs no test.
  ACCELSCOPE_INLINE Begun begin_scope(detail::Entry entry, bool extended) {
    if (!kRecorderEnabled) return {};
    const protocol::u32 together = warp::active();
    const bool mine = (together & rivals_) == 0;
    if (looping_) return {mine, false};
    const bool slow = lacks_room(mine, together);
    if (ACCELSCOPE_UNLIKELY(slow)) make_room(mine, entry, extended, false);
    cursor_.append_if(mine, entry, extended);
    open_ends_ += extended ? 2 : 1;
    return {mine, slow || open_ends_ > protocol::kMaxOpenEnds};
  }

  ACCELSCOPE_INLINE void end_scope(detail::Entry entry, bool extended, Begun begun) {
    if (!kRecorderEnabled) return;
    if (looping_) return drop_if(begun.mine, 2);
    open_ends_ -= extended ? 2 : 1;
    if (ACCELSCOPE_UNLIKELY(begun.needs_test && lacks_room(begun.mine, warp::active())))
      make_room(begun.mine, entry, extended, true);
    cursor_.note_time(cursor_.append_if(begun.mine, entry, extended));
  }

  protocol::u64 handle_;
  detail::Cursor cursor_{0, 0, 0};
  protocol::u32 rivals_ = ~0U;  // Lanes that record in this one's place; all, when it is off.
  protocol::u32 lost_ = 0;      // Events that groups could not keep.
  // These are constants at each place in the code, so they take no register.
  protocol::u32 reserved_ = 0;
  protocol::u32 open_ends_ = 0;
  bool looping_ = false;  // A page is open, and nothing else can go to the ring.
};

/// Room for a few events. Those beyond it, or from a lane with no ring, are counted as dropped.
class [[nodiscard]] Group : public detail::Events<Group> {
 public:
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ACCELSCOPE_INLINE ~Group() { recorder_.reserved_ -= words_; }

 private:
  friend Recorder;
  friend detail::Events<Group>;
  friend Scope<Group>;

  ACCELSCOPE_INLINE Group(Recorder& recorder, unsigned reserved, unsigned usable)
      : recorder_(recorder), words_(reserved), left_(usable) {
    recorder_.reserved_ += words_;
  }

  // Every lane advances, so that a run of events compiles to stores at fixed offsets.
  // Returns whether there was room.
  ACCELSCOPE_INLINE bool stage(detail::Entry entry, bool extended) {
    const unsigned words = extended ? 2 : 1;
    const bool fits = words <= left_;
    detail::Cursor& cursor = recorder_.cursor_;
    detail::stage_if(fits && cursor.has_ring(), cursor.next, warp::cycles(), entry, extended,
                        cursor.anchored);
    left_ -= fits ? words : 0;
    cursor.next += fits ? words * 8 : 0;
    return fits;
  }

  ACCELSCOPE_INLINE void count_if_lost(bool fitted, protocol::u32 together, unsigned events) {
    const bool kept = fitted && recorder_.cursor_.has_ring();
    recorder_.lost_ =
        warp::plus_if((together & (kept ? ~0U : recorder_.rivals_)) == 0, recorder_.lost_, events);
  }

  ACCELSCOPE_INLINE void emit(detail::Entry entry, bool extended, bool /*ending*/) {
    if (kRecorderEnabled) count_if_lost(stage(entry, extended), warp::active(), 1);
  }

  struct Begun {
    protocol::u32 together;
    bool fitted;
  };

  ACCELSCOPE_INLINE Begun begin_scope(detail::Entry entry, bool extended) {
    if (!kRecorderEnabled) return {};
    const bool fitted = stage(entry, extended);
    return {warp::active(), fitted};
  }

  ACCELSCOPE_INLINE void end_scope(detail::Entry entry, bool extended, Begun begun) {
    if (!kRecorderEnabled) return;
    const bool fitted = stage(entry, extended);
    count_if_lost(begun.fitted, begun.together, fitted == begun.fitted ? 2 : 1);
    if (fitted != begun.fitted) count_if_lost(fitted, begun.together, 1);
  }

  Recorder& recorder_;
  unsigned words_;
  unsigned left_;
};

ACCELSCOPE_INLINE Group Recorder::reserve_words(unsigned words) {
  send_if((cursor_.has_ring() && cursor_.is_full()) || lost_ > protocol::kCursorMask,
          detail::kMakeRoom);
  if (kRecorderEnabled) {
    // Using the top bit keeps the read 64 bits wide. A narrow one takes 25 cycles.
    const protocol::u64 now = warp::cycles();
    cursor_.note_time(now + (now >> 63));
  }
  const unsigned granted = !looping_ && reserved_ + words <= protocol::kMaxReserved ? words : 0;
  return {*this, granted, granted};
}

template <unsigned Words>
ACCELSCOPE_INLINE Group Recorder::reserve() {
  static_assert(Words > 0 && Words <= 64, "a group holds 1 to 64 words");
  return reserve_words(Words);
}

template <unsigned Words, class Index, class Body>
ACCELSCOPE_INLINE void Recorder::repeat(Index count, Body&& body) {
  static_assert(Words > 0 && Words <= 32, "a turn holds 1 to 32 words");
  // Some room is left for groups inside the loop.
  const unsigned fitting = (protocol::kMaxReserved - reserved_) * 7 / 10 / Words;
  const unsigned turns = fitting != 0 ? fitting : 1;
  for (Index i = 0; i < count;) {
    const Group room = reserve_words(turns * Words);
    const bool finishes = !kRecorderEnabled || static_cast<protocol::u64>(count - i) < turns;
    const Index stop = finishes ? count : i + static_cast<Index>(turns);
    ACCELSCOPE_NO_UNROLL
    do {
      Group group(*this, 0, room.words_ != 0 ? Words : 0);
      body(group, i);
    } while (++i < stop);
  }
}

template <class Index, class... Steps>
ACCELSCOPE_INLINE void Recorder::loop(Index count, Steps... steps) {
  using namespace detail;
  Step<decltype(in_order(steps...))> turn{in_order(steps...)};
  constexpr u32 kWords = decltype(turn)::kEvents;
  static_assert(kWords > 0 && kWords <= 32, "a turn holds 1 to 32 events");
  if (!kRecorderEnabled) {
    NoRow none;
    for (Index i = 0; i < count; ++i) turn.run(none, 0, i);
    return;
  }

  send_if(cursor_.has_ring() && !cursor_.is_empty(), kMakeRoom);
  const Team present = Team::present();
  const u32 owners = present.ballot(cursor_.has_ring());
  const bool same_count =
      present.ballot(count != static_cast<Index>(present.agreed(static_cast<u64>(count)))) == 0;
  const bool kept = !looping_ && owners != 0 && same_count && Row<kWords>(present).turns() != 0;
  const bool is_on = rivals_ != ~0U;
  drop_if(!kept && is_on && present.leads() && count > 0, static_cast<double>(count) * kWords);

  const Team team = kept ? present.led_by(warp::lowest(owners)) : present;
  Staging* staging = staging_of(reinterpret_cast<u64*>(team.agreed(cursor_.next)));
  const bool was_looping = looping_;
  looping_ = true;
  run_loop(turn, count, handle_, kept ? staging : nullptr, team);
  looping_ = was_looping;
}

}  // namespace enabled or disabled
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
