// Writes a made-up trace: launches of four warps on each of 132 SMs, one after the other. With
// KERNELS, it is a program of that many small kernels on a stream, which share the events.
//
// Usage: synthetic_trace EVENTS FILE [KERNELS]

#include <fmt/core.h>

#include <random>

#include "trace/format/writer.hpp"

using namespace accelscope;

namespace {

constexpr std::uint32_t kSms = 132;
constexpr std::int64_t kTurnNs = 1300;

// As long as a C++ kernel's name is.
std::uint32_t kernel_name(trace::Writer& writer, std::uint64_t number) {
  return writer.intern(
      fmt::format(
          "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{}<float>, "
          "std::array<char*, 3ul>>(int, at::native::Functor<float>, std::array<char*, 3ul>)",
          number),
      {{{trace::attribute::kKind, "kernel"}, {"grid", "1x1x1"}}});
}

void write(trace::Writer& writer, std::uint64_t wanted, std::uint64_t kernels) {
  const std::uint64_t warps = kernels != 0 ? 2 : 4 * kSms;
  const std::int64_t turns =
      std::clamp<std::int64_t>(wanted / std::max<std::uint64_t>(kernels, 1) / warps / 4, 1, 250);
  const std::uint32_t tile = writer.intern("tile");
  const std::uint32_t steps[] = {writer.intern("load"), writer.intern("mma")};
  std::vector<std::uint32_t> names;
  for (std::uint64_t i = 0; kernels != 0 && i < 20; ++i) names.push_back(kernel_name(writer, i));
  trace::Writer::Stream stream(writer);
  std::minstd_rand random(1);
  std::vector<Event> events;
  for (std::uint64_t run = 0, written = 0; written < wanted; ++run, written += events.size()) {
    const std::uint64_t launch = run / warps;
    std::int64_t time = launch * turns * kTurnNs;
    if (kernels != 0 && run % warps == 0) {
      const Event span{time, static_cast<std::uint64_t>(turns * kTurnNs - 50),
                       names[launch % names.size()], EventKind::span};
      stream.append({.track = {launch + 1, 7, 1}, .events = {&span, 1}});
    }
    events = {{time, 0, tile, EventKind::begin}};
    for (std::int64_t step = 0; step < 2 * turns; ++step) {
      events.push_back({time += 20, 0, steps[step % 2], EventKind::begin});
      events.push_back({time += 400 + random() % 200, 0, steps[step % 2], EventKind::end});
    }
    events.push_back({time, 0, tile, EventKind::end});
    const std::uint32_t sm = run / 4 % kSms;
    stream.append({.track = {(launch + 1) << 24, sm, 0, static_cast<std::uint16_t>(run % 4)},
                   .events = events,
                   .sm = sm,
                   .last = true});
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    fmt::print(stderr, "usage: synthetic_trace EVENTS FILE [KERNELS]\n");
    return 2;
  }
  const std::uint64_t kernels = argc == 4 ? std::stoull(argv[3]) : 0;
  trace::Writer writer(argv[2]);
  writer.add_source({.name = "synthetic", .sm_count = kSms, .simulated = true});
  if (kernels != 0) {
    writer.add_source({.kind = trace::SourceKind::device, .name = "synthetic", .simulated = true});
  }
  write(writer, std::stoull(argv[1]), kernels);
  writer.finish();
}
