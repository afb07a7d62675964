#pragma once

// The parts of a turn of `Recorder::loop`.

#include "events.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {
namespace detail {

/// A step that records. Any other is a callable that takes the turn.
template <class Body>
struct Recorded {
  Body body;
};

template <class Sink, class Body, class Index>
ACCELSCOPE_INLINE void run_step(Sink& /*sink*/, Body& step, Index turn) {
  step(turn);
}
template <class Sink, class Body, class Index>
ACCELSCOPE_INLINE void run_step(Sink& sink, Recorded<Body>& step, Index turn) {
  step.body(sink, turn);
}

}  // namespace detail

/// A step of a loop: a scope around other steps.
template <class... Steps>
ACCELSCOPE_INLINE auto scoped(Name name, Steps... steps) {
  auto body = [=](auto& sink, [[maybe_unused]] auto turn) mutable {
    const auto scope = sink.scope(name);
    (detail::run_step(sink, steps, turn), ...);
  };
  return detail::Recorded<decltype(body)>{body};
}

/// A step of a loop: an instant.
ACCELSCOPE_INLINE auto marked(Name name) {
  auto body = [=](auto& sink, auto /*turn*/) { sink.instant(name); };
  return detail::Recorded<decltype(body)>{body};
}

#if __cplusplus >= 202002L
template <detail::Literal Text, class... Steps>
ACCELSCOPE_INLINE auto scoped(Steps... steps) {
  return scoped(detail::name_of<Text>(), steps...);
}
template <detail::Literal Text>
ACCELSCOPE_INLINE auto marked() {
  return marked(detail::name_of<Text>());
}
#endif

}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope
