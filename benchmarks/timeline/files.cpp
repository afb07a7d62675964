#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "benchmarks.hpp"
#include "core/input_file.hpp"
#include "core/units.hpp"

namespace accelscope::bench {
namespace {
namespace fs = std::filesystem;

constexpr unsigned kWarpsPerSm = 8;

template <class Action>
double seconds_of(Action&& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The kernel's printf goes to this process's stdout, so that is pointed at a file meanwhile.
double print_to_file(const cuda::Program& program, const fs::path& path, int count) {
  std::fflush(stdout);
  const int terminal = dup(STDOUT_FILENO);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(file, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IOFBF, 0);
  const double seconds = seconds_of([&] {
    program.launch("print_values", program.sm_count(), kWarpsPerSm * 32, count);
    cuda::synchronize();
    std::fflush(stdout);
  });
  dup2(terminal, STDOUT_FILENO);
  close(file);
  close(terminal);
  return seconds;
}

}  // namespace

// Far more than the pool holds, so the launches wait for the host.
void measure_files(const cuda::Program& program, SessionOptions options) {
  constexpr int kLaunches = 1000;
  constexpr int kTurns = 250;
  const auto launch = [&](Timeline timeline) {
    program.launch("busy", program.sm_count(), 2 * kWarpsPerSm * 32, timeline, kTurns);
  };
  const fs::path file = fs::temp_directory_path() / fmt::format("accelscope-bench-{}", getpid());
  fmt::print("{} launches in a row, sustained\n", kLaunches);
  for (const fs::path& path : {file, fs::path("/dev/null")}) {
    options.path = path;
    Session session(options);
    launch(session.timeline());
    session.flush();
    const double alone = cuda::time_seconds([&] { launch(session.timeline()); });
    session.flush();
    const std::uint64_t before = session.stats().events;
    std::vector<double> sampled;
    const double seconds = seconds_of([&] {
      for (int i = 0; i < kLaunches; ++i) {
        const Timeline timeline = session.launch("busy");
        if (i % 100 != 99) launch(timeline);
        if (i % 100 == 99) sampled.push_back(cuda::time_seconds([&] { launch(timeline); }));
      }
      session.flush();
    });
    const SessionStats stats = session.close();
    const double rate = static_cast<double>(stats.events - before) / seconds;
    fmt::print(
        "  to {}: {:.2f} G events/s, {}; a kernel takes {:+.1f}% against one alone; {} stalls, {} "
        "dropped, {:.2f} bytes an event\n",
        path == file ? "a file" : "/dev/null", rate / 1e9, verdict(rate >= 2.5e9),
        100 * (median(sampled) / alone - 1), stats.stalls, stats.dropped,
        static_cast<double>(stats.file_bytes) / static_cast<double>(stats.events));
  }
  fs::remove(file);
}

void measure_debug_values(const cuda::Program& program, SessionOptions options) {
  constexpr int kPrinted = 10;  // Few enough for printf's buffer.
  constexpr int kRecorded = 100'000;
  options.path = fs::temp_directory_path() / fmt::format("accelscope-values-{}", getpid());
  const std::uint64_t warps = std::uint64_t{program.sm_count()} * kWarpsPerSm;

  print_to_file(program, options.path, 1);
  const double printing = print_to_file(program, options.path, kPrinted);
  const std::string text = read_file(options.path, 1 << 28);
  const auto lines = std::count(text.begin(), text.end(), '\n');

  Session session(options);
  program.launch("record_values", 1, 32, Timeline{}, 1);
  const double recording = seconds_of([&] {
    program.launch("record_values", program.sm_count(), kWarpsPerSm * 32, session.timeline(),
                   kRecorded);
    session.flush();
  });
  const SessionStats stats = session.close();
  fs::remove(options.path);

  const double printf_rate = static_cast<double>(lines) / printing;
  const double rate = static_cast<double>(stats.events) / recording;
  fmt::print("Debug values, from launch to file\n  printf     {:.2f} M/s, {} of {} arrived\n",
             printf_rate / 1e6, lines, warps * kPrinted);
  fmt::print("  accelscope {:.0f} M/s, {} of {} arrived: {:.0f} times the rate, {}\n\n", rate / 1e6,
             stats.events, warps * kRecorded, rate / printf_rate,
             verdict(rate >= 100 * printf_rate && stats.events == warps * kRecorded));
}

}  // namespace accelscope::bench
