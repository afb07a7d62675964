// Measures the trace writer, summary and export on synthetic events. The peer is zstd level 1 on
// the same events as plain 8-byte records.
//
// Usage: trace_bench [MILLIONS [THREADS]]   (of events in the large trace; 1000 and all cores)

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <random>
#include <thread>

#include "core/fail.hpp"
#include "trace/format/writer.hpp"

using namespace accelscope;
using namespace accelscope::trace;
namespace fs = std::filesystem;

namespace {

enum class Shape { loops, counting_ids, short_tracks };

/// About 250,000 events, which are written over and over as further launches.
struct Workload {
  std::vector<Event> events;
  std::vector<Run> runs;
};

Workload make_workload(Shape shape) {
  // An outer scope around two others, with steps that jitter by a tenth either way.
  constexpr std::array<std::uint32_t, 6> kNames{0, 1, 1, 2, 2, 0};
  constexpr std::array<bool, 6> kBegins{true, true, false, true, false, false};
  constexpr std::array<std::int64_t, 6> kSteps{60, 20, 1200, 40, 5000, 300};
  constexpr std::size_t kEvents = 250'000;
  struct Warp {
    std::int64_t time_ns = 0;
    std::uint32_t count = 0;
  };
  std::mt19937_64 random(1);
  std::vector<Warp> warps(132);
  Workload load;
  load.events.reserve(kEvents + 512 + warps.size() * 6);
  const auto add_run = [&](Warp& warp, std::uint64_t index, std::size_t length, bool last) {
    const std::size_t first = load.events.size();
    for (std::size_t i = 0; i < length; ++i, ++warp.count) {
      const std::size_t at = warp.count % 6;
      const std::int64_t burst_step = random() % 32 == 0 ? 200 : 3 + random() % 23;
      warp.time_ns += shape == Shape::counting_ids
                          ? burst_step
                          : kSteps[at] * 9 / 10 + random() % (kSteps[at] / 5);
      Event event{warp.time_ns, 0, kNames[at], kBegins[at] ? EventKind::begin : EventKind::end};
      if (shape == Shape::counting_ids) event = {warp.time_ns, 0, kNumericId | warp.count};
      if (shape == Shape::short_tracks) {
        event = {warp.time_ns, 0, warp.count / 2 % 3,
                 i % 2 == 0 ? EventKind::begin : EventKind::end};
      }
      load.events.push_back(event);
    }
    load.runs.push_back(
        {.track = {.block = index / 4, .warp = static_cast<std::uint16_t>(index % 4)},
         .events = std::span(load.events).subspan(first),
         .sm = static_cast<std::uint32_t>(index / 4 % 132),
         .last = last});
  };
  for (std::uint64_t run = 0; load.events.size() < kEvents; ++run) {
    if (shape == Shape::short_tracks) {
      Warp warp{static_cast<std::int64_t>(run * 5 + random() % 2000)};
      add_run(warp, run ^ random() % 2 << 10, 2 + random() % 5 * 2, true);
    } else {
      add_run(warps[run % warps.size()], run % warps.size(), 1 + random() % 512, false);
    }
  }
  for (std::size_t i = 0; shape != Shape::short_tracks && i < warps.size(); ++i) {
    add_run(warps[i], i, 6 - warps[i].count % 6, true);
  }
  return load;
}

/// The least processor time of three tries, which other work on the machine disturbs least.
template <class Work>
double cpu_seconds(const Work& work) {
  std::clock_t least = std::numeric_limits<std::clock_t>::max();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, std::clock() - start);
  }
  return static_cast<double>(least) / CLOCKS_PER_SEC;
}

template <class Work>
double wall_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::uint64_t write_trace(const fs::path& path, const Workload& load, std::uint64_t events,
                          unsigned threads = 1) {
  Writer writer(path);
  writer.add_source({.name = "synthetic", .sm_count = 132, .simulated = true});
  writer.add_clock_sync(0, {0, 1000, 0});
  writer.add_clock_sync(0, {1'000'000'000, 1'000'002'000, 0});
  for (const char* name : {"tile", "load", "mma"}) writer.intern(name);
  const auto write_share = [&](unsigned thread) {
    Writer::Stream stream(writer);
    for (std::uint64_t launch = thread; launch * load.events.size() < events; launch += threads) {
      for (Run run : load.runs) {
        run.track.launch = launch;
        stream.append(run);
      }
    }
  };
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (unsigned thread = 0; thread < threads; ++thread) workers.emplace_back(write_share, thread);
  }
  writer.finish();
  return writer.events_written();
}

void check_summary(const fs::path& path, std::uint64_t events) {
  Reader reader(path);
  const Summary summary = summarize(reader);
  if (summary.events != events || summary.unbalanced != 0 || !summary.info.complete) {
    fail(ErrorCode::io, "wrote {} events but read {}", events, summary.events);
  }
}

void compare_with_zstd(const char* title, const fs::path& path, const Workload& load) {
  constexpr int kRounds = 80;
  std::uint64_t events = 0;
  fs::remove(path);
  const double write =
      cpu_seconds([&] { events = write_trace(path, load, kRounds * load.events.size()); });
  const double read = cpu_seconds([&] { check_summary(path, events); });

  std::vector<std::array<std::uint32_t, 2>> records;
  records.reserve(load.events.size());
  for (const Event& event : load.events) {
    records.push_back({static_cast<std::uint32_t>(event.time_ns),
                       event.name << 4 | static_cast<std::uint32_t>(event.kind)});
  }
  std::string packed(ZSTD_compressBound(8 * records.size()), '\0');
  std::size_t size = 0;
  const double peer =
      10 * cpu_seconds([&] {
        for (int round = 0; round < kRounds / 10; ++round) {
          size = ZSTD_compress(packed.data(), packed.size(), records.data(), 8 * records.size(), 1);
        }
      });
  fmt::print("{:<14}{:>10.0f}{:>9.1f}x{:>13.2f}{:>11.2f}{:>13.0f}\n", title, events / write / 1e6,
             peer / write, 1.0 * file_size(path) / events, 1.0 * size / records.size(),
             events / read / 1e6);
}

/// In a process of its own, so that its peak memory can be told.
void measure_summary_memory(const fs::path& path, const Workload& load, std::uint64_t wanted,
                            unsigned threads) {
  std::uint64_t events = 0;
  fs::remove(path);
  const double write = wall_seconds([&] { events = write_trace(path, load, wanted, threads); });
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    check_summary(path, events);
    std::_Exit(0);
  }
  int status = 1;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
    fail(ErrorCode::io, "the summary failed");
  }
  const double seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
                         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
  fmt::print("{:>5.0f} M events: {} threads write {:.0f} M/s; summary {:.0f} M/s in {:.1f} MiB\n",
             events / 1e6, threads, events / write / 1e6, events / seconds / 1e6,
             usage.ru_maxrss / 1024.0);
}

void measure_exports(const fs::path& path, const Workload& load) {
  const std::uint64_t scopes = write_trace(path, load, 2'000'000) / 2;
  const fs::path output = path.string() + ".out";
  for (const auto& entry :
       {std::pair{"perfetto", ExportFormat::perfetto}, std::pair{"chrome", ExportFormat::chrome},
        std::pair{"csv", ExportFormat::csv}}) {
    const double seconds = cpu_seconds([&] { export_trace(path, output, {entry.second}); });
    fmt::print("export of {} scopes to {}: {:.3f} s, {:.0f} bytes a scope\n", scopes, entry.first,
               seconds, 1.0 * file_size(output) / scopes);
    fs::remove(output);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::uint64_t large = (argc > 1 ? std::stoull(argv[1]) : 1000) * 1'000'000;
  const unsigned threads =
      argc > 2 ? std::stoul(argv[2]) : std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const fs::path path = fs::temp_directory_path() / fmt::format("trace_bench_{}.ascope", getpid());
  const Workload loops = make_workload(Shape::loops);
  measure_summary_memory(path, loops, large / 10, threads);
  measure_summary_memory(path, loops, large, threads);
  fmt::print("\nOne core       write M/s   vs zstd  bytes/event  with zstd  summary M/s\n");
  compare_with_zstd("loops", path, loops);
  compare_with_zstd("counting ids", path, make_workload(Shape::counting_ids));
  compare_with_zstd("short tracks", path, make_workload(Shape::short_tracks));
  fmt::print("\n");
  measure_exports(path, loops);
  fs::remove(path);
}
