#pragma once

// Every recording call of version 0.1, for a CUDA warp or a CPU thread.
#include <accelscope/recorder.hpp>

#ifdef __CUDACC__
#define COMPAT_FUNCTION __device__ __forceinline__
#else
#define COMPAT_FUNCTION inline
#endif

template <class Sink>
COMPAT_FUNCTION void scope_and_instants(Sink& sink) {  // 6 events in 7 words.
  const accelscope::Scope<Sink> scope = sink.scope(ACCELSCOPE_NAME("scope"));
  sink.begin(ACCELSCOPE_NAME("by hand"));
  sink.instant(7);
  sink.instant(2'000'000'000);
  sink.end(ACCELSCOPE_NAME("by hand"));
}

template <class Sink>
COMPAT_FUNCTION void values(Sink& sink, int number) {  // 8 events in 16 words.
  const accelscope::Name copy = ACCELSCOPE_NAME("copy");
  sink.async_begin(copy, 3);
  sink.async_end(copy, 3);
  sink.count(ACCELSCOPE_NAME("bytes"), -5);
  sink.gauge(ACCELSCOPE_NAME("depth"), 2);
  sink.value(ACCELSCOPE_NAME("unsigned"), 1U);
  sink.value(ACCELSCOPE_NAME("float"), 0.5F);
  sink.value(ACCELSCOPE_NAME("pointer"), static_cast<const int*>(nullptr));
  ACCELSCOPE_VALUE(sink, number);
}

constexpr unsigned kEventsOfEveryCall = 2 * 14 + 3 * 6 + 3 * 3 + (__cplusplus >= 202002L ? 16 : 0);

COMPAT_FUNCTION void every_call(accelscope::Timeline timeline) {
  accelscope::Recorder recorder(timeline);
  scope_and_instants(recorder);
  values(recorder, 1);
  {
    accelscope::Group group = recorder.reserve<23>();
    scope_and_instants(group);
    values(group, 1);
  }
  recorder.repeat<7>(3, [](accelscope::Group& group, int) { scope_and_instants(group); });
  recorder.loop(
      3, accelscope::scoped(
             ACCELSCOPE_NAME("turn"), [](int) {}, accelscope::marked(ACCELSCOPE_NAME("mark"))));
  recorder.flush();
#if __cplusplus >= 202002L
  const auto scope = recorder.scope<"scope">();
  recorder.begin<"by hand">();
  recorder.end<"by hand">();
  recorder.instant<"instant">();
  recorder.async_begin<"copy">(4);
  recorder.async_end<"copy">(4);
  recorder.count<"bytes">(1);
  recorder.gauge<"depth">(1);
  recorder.value<"signed">(-1);
  recorder.loop(2, accelscope::scoped<"turn">(accelscope::marked<"mark">()));
#endif
}
