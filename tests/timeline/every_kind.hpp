#pragma once

#include "accelscope/recorder.hpp"

namespace accelscope::test {

/// The same program for a GPU warp and a CPU thread.
ACCELSCOPE_INLINE void record_every_kind(Timeline timeline, unsigned wide_id) {
  Recorder recorder(timeline);
  const auto outer = recorder.scope<"outer">();
  recorder.instant(7);
  { const auto wide = recorder.scope(wide_id); }
  recorder.instant(ACCELSCOPE_NAME("by macro"));
  recorder.async_begin<"copy">(3);
  recorder.count<"bytes">(-5);
  recorder.gauge<"depth">(2);
  recorder.value<"all bits">(~0ULL);
  Group group = recorder.reserve<4>();
  group.async_end<"copy">(3);
  const auto inner = group.scope<"inner">();
}

constexpr const char* kEveryKind =
    "+outer !#7 +#2000000000 -#2000000000 !by macro copy=3 bytes=-5 depth=2 all bits=-1 copy=3 "
    "+inner -inner -outer";

/// Five events a turn, so that segments end on odd and even words.
ACCELSCOPE_INLINE unsigned record_loop(Timeline timeline, unsigned turns) {
  Recorder recorder(timeline);
  const auto all = recorder.scope<"all">();
  unsigned sum = 0;
  const auto add = [&](unsigned turn) { sum += turn + 1; };
  recorder.loop(turns, scoped<"outer">(add, scoped<"inner">(add)), marked(ACCELSCOPE_NAME("done")));
  return sum;
}

}  // namespace accelscope::test
