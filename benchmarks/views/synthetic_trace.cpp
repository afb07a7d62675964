// Writes a made-up trace: launches of four warps on each of 132 SMs, one after the other.
//
// Usage: synthetic_trace EVENTS FILE

#include <fmt/core.h>

#include <random>

#include "trace/format/writer.hpp"

using namespace accelscope;

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: synthetic_trace EVENTS FILE\n");
    return 2;
  }
  constexpr std::uint32_t kSms = 132;
  constexpr std::uint32_t kWarps = 4 * kSms;
  const std::uint64_t wanted = std::stoull(argv[1]);
  const std::int64_t turns = std::clamp<std::int64_t>(wanted / kWarps / 4, 1, 250);
  trace::Writer writer(argv[2]);
  writer.add_source({.name = "synthetic", .sm_count = kSms, .simulated = true});
  const std::uint32_t tile = writer.intern("tile");
  const std::uint32_t steps[] = {writer.intern("load"), writer.intern("mma")};
  {
    trace::Writer::Stream stream(writer);
    std::minstd_rand random(1);
    std::vector<Event> events;
    for (std::uint64_t run = 0, written = 0; written < wanted; ++run, written += events.size()) {
      const std::uint64_t launch = run / kWarps;
      std::int64_t time = launch * turns * 1300;
      events = {{time, 0, tile, EventKind::begin}};
      for (std::int64_t step = 0; step < 2 * turns; ++step) {
        events.push_back({time += 20, 0, steps[step % 2], EventKind::begin});
        events.push_back({time += 400 + random() % 200, 0, steps[step % 2], EventKind::end});
      }
      events.push_back({time, 0, tile, EventKind::end});
      const std::uint32_t sm = run / 4 % kSms;
      stream.append({.track = {launch, sm, 0, static_cast<std::uint16_t>(run % 4)},
                     .events = events,
                     .sm = sm,
                     .last = true});
    }
  }
  writer.finish();
}
