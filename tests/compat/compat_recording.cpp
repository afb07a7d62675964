// The sessions of version 0.1, with each of their options. Usage: compat_recording TRACE
#include <accelscope/session.hpp>
#include <accelscope/trace.hpp>
#include <atomic>

#include "check.hpp"
#include "recording_calls.hpp"

using namespace std::chrono_literals;

int main(int argc, char** argv) {
  CHECK(argc == 2);
  std::atomic<std::size_t> seen = 0;
  accelscope::Session session({.device = "host",
                               .path = argv[1],
                               .warp_mask = 0b10,
                               .first_block = 2,
                               .block_count = 4,
                               .block_stride = 2,
                               .timeout = 5s,
                               .flush_each_event = false,
                               .bursts = true,
                               .keep_last = 0ms,
                               .keep_bytes = 1 << 20,
                               .batch_words = 100,
                               .ring_bytes = 4096,
                               .drain_threads = 2,
                               .on_run = [&](const accelscope::Run& run) {
                                 seen += run.events.size();
                                 CHECK(run.track.warp == 1 && run.sm == 3 && run.flow == 1);
                               }});
  const accelscope::Timeline launch = session.launch("kernel");
  for (unsigned block = 0; block < 8; ++block) {
    for (const unsigned warp : {0, 1}) {
      const accelscope::HostScope scope(session, "host");
      accelscope::this_thread_place() = {.launch = 1, .block = block, .warp = warp, .sm = 3};
      every_call(launch);
    }
  }
  session.begin("by hand");
  session.instant("instant");
  session.end("by hand");
  session.pause();
  accelscope::this_thread_place().block = 2;
  every_call(session.timeline());
  session.resume();
  session.flush();
  CHECK(seen == 2 * kEventsOfEveryCall && session.stats().events == seen);
  const auto [events, dropped, stalls, stall_ns, file_bytes] = session.close();
  CHECK(events == seen && dropped == 0 && file_bytes == std::filesystem::file_size(argv[1]));

  accelscope::Session kept({.device = "host", .flush_each_event = true, .keep_last = 1h});
  every_call(kept.timeline());
  kept.save(argv[1]);
  accelscope::trace::Reader reader(argv[1]);
  CHECK(accelscope::trace::summarize(reader).info.events == kEventsOfEveryCall);
  CHECK(accelscope::ambient_session() == nullptr && accelscope::ambient_timeline().handle == 0);
}
