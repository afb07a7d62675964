#include "launcher/recorded_command.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/arguments.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "recording/ambient.hpp"
#include "recording/producers/samples/memory_sampler.hpp"
#include "trace/merge.hpp"

namespace accelscope::launcher {
namespace {
namespace fs = std::filesystem;

// Blocked from here on, so that the trace is still joined after Ctrl-C.
sigset_t block_signals(sigset_t& before) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD})
    sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  std::signal(SIGCHLD, SIG_DFL);  // Ignoring it would discard the exit status.
  return signals;
}

pid_t spawn(std::vector<std::string> arguments, const sigset_t& mask) {
  const std::vector<char*> pointers = argv_of(arguments);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, pointers[0], nullptr, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    fail(ErrorCode::bad_input, "{}: cannot be run: {}", arguments[0], errno_text(error));
  return child;
}

int watch(pid_t child, const sigset_t& signals, std::chrono::milliseconds interval,
          recording::MemorySampler& sampler) {
  const timespec pause{interval.count() / 1000, interval.count() % 1000 * 1'000'000};
  auto flushed = std::chrono::steady_clock::now();
  int status = 0;
  do {
    sampler.sample(child);
    if (const auto now = std::chrono::steady_clock::now();
        now - flushed > std::chrono::milliseconds(500)) {
      sampler.flush();
      flushed = now;
    }
    siginfo_t received{};
    const int signal = sigtimedwait(&signals, &received, &pause);
    // What the terminal sends has reached the command already.
    if (signal > 0 && signal != SIGCHLD && received.si_code != SI_KERNEL) kill(child, signal);
  } while (waitpid(child, &status, WNOHANG) == 0);
  return status;
}

// A child that outlives the command goes on writing to its part.
bool is_being_written(const trace::Info& part) {
  std::error_code gone;  // A dead process that nobody has waited for has no program.
  return !part.closed && fs::exists(fmt::format("/proc/{}/exe", part.origin.pid), gone);
}

struct Parts {
  std::vector<fs::path> paths;
  bool still_recording = false;
};

// A process killed while it opened its trace leaves one that cannot be read.
Parts readable_parts(const fs::path& folder) {
  Parts parts;
  for (const auto& entry : fs::directory_iterator(folder)) {
    try {
      parts.still_recording |= is_being_written(trace::Reader(entry.path()).info());
      parts.paths.push_back(entry.path());
    } catch (const Error& error) {
      log::warn("{}", error.what());
    }
  }
  std::sort(parts.paths.begin(), parts.paths.end());
  return parts;
}

}  // namespace

CommandOutcome record_command(const RecordedCommand& command) {
  { const OutputFile trial(command.output); }
  const fs::path folder = fs::absolute(command.output).concat(".parts");
  std::error_code error;
  if (!fs::create_directory(folder, error)) {
    fail(ErrorCode::bad_input, "{}: {}", folder.string(),
         error ? error.message()
               : "holds another recording; join it with `trace merge`, or remove it");
  }
  setenv(recording::kRecordFolderVariable, folder.c_str(), 1);
  setenv(recording::kRecordModeVariable, command.mode.c_str(), 1);

  CommandOutcome outcome;
  sigset_t before;
  const sigset_t signals = block_signals(before);
  trace::Writer writer(folder / "memory.ascope");
  pid_t child = 0;
  try {
    child = spawn(command.arguments, before);
  } catch (const Error&) {
    fs::remove_all(folder, error);
    throw;
  }
  recording::MemorySampler sampler(writer);
  outcome.wait_status = watch(child, signals, command.interval, sampler);
  outcome.peaks = sampler.peaks();
  sampler.flush();
  writer.finish();

  const Parts parts = readable_parts(folder);
  outcome.recordings = parts.paths.size() - 1;
  trace::merge_traces(parts.paths, command.output, {.label_sources = outcome.recordings > 1});
  if (parts.still_recording) {
    log::warn(
        "a child of the command is still recording; when it ends, join {}/* with `trace merge`",
        folder.string());
  } else {
    fs::remove_all(folder, error);
  }
  return outcome;
}

}  // namespace accelscope::launcher
