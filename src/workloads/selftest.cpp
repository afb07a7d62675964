#include "workloads/selftest.hpp"

#include <future>
#include <map>
#include <thread>

#include "accelscope/session.hpp"
#include "accelscope/trace.hpp"
#include "drivers/cuda_program.hpp"
#include "workloads/numbered_events.hpp"

namespace accelscope::workloads {
namespace {
using namespace protocol;
using Clock = std::chrono::steady_clock;

constexpr unsigned kGpuWarpsPerBlock = 8;
constexpr unsigned kCpuThreads = 4;

struct alignas(64) WarpProgress {
  u64 seen = 0;
  u64 verified = 0;
  u64 out_of_order = 0;
};

void verify(const Run& run, WarpProgress& warp) {
  u32 wrong = 0;
  auto number = static_cast<u32>(warp.seen);
  for (const Event& event : run.events)
    wrong |= event.name ^ (kNumericId | (number++ & kNumberMask));
  warp.seen += run.events.size();
  if (wrong == 0) {
    warp.verified += run.events.size();
  } else {
    ++warp.out_of_order;
  }
}

void record_on_cpu(Timeline timeline, u64 events) {
  std::vector<std::jthread> threads;
  threads.reserve(kCpuThreads);
  for (unsigned thread = 0; thread < kCpuThreads; ++thread) {
    threads.emplace_back([=] {
      this_thread_place() = {.block = thread, .sm = thread};
      record_numbered(timeline, share_of(events, thread, kCpuThreads));
    });
  }
}

}  // namespace

SelftestResult run_selftest(const Runner& runner, SessionOptions options, std::uint64_t events,
                            const std::function<void(std::uint64_t)>& progress) {
  std::optional<cuda::Program> program;
  if (runner.cuda_ordinal) program.emplace(*runner.cuda_ordinal, embedded::workload_kernels());
  const unsigned warps_per_block = program ? kGpuWarpsPerBlock : 1;
  std::vector<WarpProgress> warps(program ? program->sm_count() * warps_per_block : kCpuThreads);

  options.device = runner.selector();
  options.on_run = [&](const Run& run) {
    verify(run, warps.at(run.track.block * warps_per_block + run.track.warp));
  };
  Session session(options);
  const Timeline timeline = session.timeline();

  if (program) program->launch("numbered", 1, 32, Timeline{}, u64{0});  // Loads the kernel.
  const Clock::time_point start = Clock::now();
  if (program)
    program->launch("numbered", program->sm_count(), warps_per_block * 32, timeline, u64{events});
  std::future<Clock::time_point> finished = std::async(std::launch::async, [&] {
    if (!program) record_on_cpu(timeline, events);
    session.flush();
    return Clock::now();
  });
  while (finished.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (progress) progress(session.stats().events);
  }

  SelftestResult result{.seconds = std::chrono::duration<double>(finished.get() - start).count()};
  result.stats = session.close();
  for (unsigned i = 0; i < warps.size(); ++i) {
    result.verified += warps[i].verified;
    result.out_of_order += warps[i].out_of_order;
    result.miscounted_warps += warps[i].seen != share_of(events, i, warps.size()) ? 1 : 0;
  }
  return result;
}

std::uint64_t verify_selftest_trace(const std::filesystem::path& path,
                                    const std::function<void(std::uint64_t)>& progress) {
  struct Last {
    u32 number = 0;
    std::int64_t time_ns = 0;
  };
  std::map<std::pair<u64, u32>, Last> warps;
  std::uint64_t verified = 0;
  trace::Reader reader(path);
  while (const trace::Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      Last& last = warps[{run.track.block, run.track.warp}];
      for (const Event& event : run.events) {
        const bool in_place = event.name == (kNumericId | (last.number++ & kNumberMask));
        verified += in_place && event.time_ns >= last.time_ns ? 1 : 0;
        last.time_ns = event.time_ns;
      }
    }
    if (progress) progress(verified);
  }
  return verified;
}

}  // namespace accelscope::workloads
