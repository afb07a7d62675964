#pragma once

// The parts of a turn of `Recorder::loop`. Their events are fixed when the kernel is compiled.

#include "events.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

// A step has kEvents events. `name` and `run` number them from `first`.

/// Any callable is a step without events.
template <class Body>
struct Step {
  static constexpr u32 kEvents = 0;
  Body body;

  template <class Row>
  ACCELSCOPE_INLINE void name(Row& /*row*/, u32 /*first*/) const {}
  template <class Row, class Index>
  ACCELSCOPE_INLINE void run(Row& /*row*/, u32 /*first*/, Index turn) {
    body(turn);
  }
};

struct Mark {
  Name name;
  Kind kind;
};

template <>
struct Step<Mark> {
  static constexpr u32 kEvents = 1;
  Mark mark;

  template <class Row>
  ACCELSCOPE_INLINE void name(Row& row, u32 first) const {
    row.set_tag(first, entry_for(mark.kind, mark.name).tag);
  }
  template <class Row, class Index>
  ACCELSCOPE_INLINE void run(Row& row, u32 first, Index /*turn*/) {
    row.stamp(first);
  }
};

template <class First, class Second>
struct Both {
  Step<First> first;
  Step<Second> second;
};

template <class First, class Second>
struct Step<Both<First, Second>> {
  static constexpr u32 kEvents = Step<First>::kEvents + Step<Second>::kEvents;
  Both<First, Second> both;

  template <class Row>
  ACCELSCOPE_INLINE void name(Row& row, u32 first) const {
    both.first.name(row, first);
    both.second.name(row, first + Step<First>::kEvents);
  }
  template <class Row, class Index>
  ACCELSCOPE_INLINE void run(Row& row, u32 first, Index turn) {
    both.first.run(row, first, turn);
    both.second.run(row, first + Step<First>::kEvents, turn);
  }
};

template <class First, class... Rest>
ACCELSCOPE_INLINE auto in_order(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return Both<First, decltype(in_order(rest...))>{{first}, {in_order(rest...)}};
  }
}

}  // namespace detail

/// A step of a loop: a scope around other steps.
template <class... Steps>
ACCELSCOPE_INLINE auto scoped(Name name, Steps... steps) {
  return detail::in_order(detail::Mark{name, protocol::kBegin}, steps...,
                             detail::Mark{name, protocol::kEnd});
}

/// A step of a loop: an instant.
ACCELSCOPE_INLINE detail::Mark marked(Name name) { return {name, protocol::kInstant}; }

#if __cplusplus >= 202002L
template <detail::Literal Text, class... Steps>
ACCELSCOPE_INLINE auto scoped(Steps... steps) {
  return scoped(detail::name_of<Text>(), steps...);
}
template <detail::Literal Text>
ACCELSCOPE_INLINE detail::Mark marked() {
  return marked(detail::name_of<Text>());
}
#endif

}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
