#pragma once

// The parts of a turn of `Recorder::loop`.

#include "events.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace recorder_detail {

struct Mark {
  Name name;
};

template <class... Steps>
struct Sequence {};
template <class First, class... Rest>
struct Sequence<First, Rest...> {
  First first;
  Sequence<Rest...> rest;
};

template <class... Steps>
struct Scoped {
  Name name;
  Sequence<Steps...> steps;
};

ACCELSCOPE_INLINE Sequence<> sequence_of() { return {}; }
template <class First, class... Rest>
ACCELSCOPE_INLINE Sequence<First, Rest...> sequence_of(First first, Rest... rest) {
  return {first, sequence_of(rest...)};
}

/// Runs one turn of any step.
template <class Sink, class Index>
struct Turn {
  Sink& sink;
  Index number;

  template <class Callable>
  ACCELSCOPE_INLINE void run(Callable& step) {
    step(number);
  }
  ACCELSCOPE_INLINE void run(Mark& step) { sink.instant(step.name); }
  template <class... Steps>
  ACCELSCOPE_INLINE void run(Scoped<Steps...>& step) {
    const auto scope = sink.scope(step.name);
    run(step.steps);
  }
  template <class... Steps>
  ACCELSCOPE_INLINE void run([[maybe_unused]] Sequence<Steps...>& steps) {
    if constexpr (sizeof...(Steps) != 0) {
      run(steps.first);
      run(steps.rest);
    }
  }
};

}  // namespace recorder_detail

/// A step of a loop: a scope around other steps.
template <class... Steps>
ACCELSCOPE_INLINE recorder_detail::Scoped<Steps...> scoped(Name name, Steps... steps) {
  return {name, recorder_detail::sequence_of(steps...)};
}

/// A step of a loop: an instant.
ACCELSCOPE_INLINE recorder_detail::Mark marked(Name name) { return {name}; }

#if __cplusplus >= 202002L
template <recorder_detail::Literal Text, class... Steps>
ACCELSCOPE_INLINE auto scoped(Steps... steps) {
  return scoped(recorder_detail::name_of<Text>(), steps...);
}
template <recorder_detail::Literal Text>
ACCELSCOPE_INLINE auto marked() {
  return marked(recorder_detail::name_of<Text>());
}
#endif

}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
