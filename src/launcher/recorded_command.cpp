#include "launcher/recorded_command.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "core/arguments.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "launcher/witness.hpp"
#include "recording/producers/samples/sampler.hpp"

namespace accelscope::launcher {
namespace {
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Blocked from here on, so that the trace is still joined after Ctrl-C.
sigset_t block_signals(sigset_t& before) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD})
    sigaddset(&signals, signal);
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGXFSZ);  // A limit on file sizes is then just a full disk.
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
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

std::uint64_t peak_bytes(const rusage& usage) { return usage.ru_maxrss * std::uint64_t{1024}; }

// Orphans become our children, so there are others to wait for too.
std::optional<int> reap(pid_t command, std::uint64_t own_peak, recording::Sampler& sampler) {
  std::optional<int> found;
  int status = 0;
  rusage usage{};
  for (pid_t ended = 0; (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    if (ended == command) found = status;
    // The command starts in our memory, so its peak is never given as less than about ours.
    if (peak_bytes(usage) > own_peak + own_peak / 8) sampler.add_peak(peak_bytes(usage));
  }
  return found;
}

// A pool's helpers end just after their parent.
void report_survivors(const recording::ProcessTree& tree) {
  const auto deadline = Clock::now() + 150ms;
  auto left = tree.list();
  for (; !left.empty() && Clock::now() < deadline; left = tree.list())
    std::this_thread::sleep_for(5ms);
  if (left.empty()) return;
  log::warn("process {}, a descendant of the command, is still running; the trace ends without it",
            left.begin()->first);
}

Variables variables_for(const RecordedCommand& command, const Parts& parts) {
  std::filesystem::path library;
  try {
    library = find_injected_library();
  } catch (const Error& error) {
    log::warn("kernels and copies are not recorded: {}", error.what());
  }
  Variables variables = parts.variables(library);
  variables.insert(command.variables.begin(), command.variables.end());
  return variables;
}

}  // namespace

CommandOutcome record_command(const RecordedCommand& command) {
  Parts parts(command.options);
  for (const auto& [name, value] : variables_for(command, parts))
    setenv(name.c_str(), value.c_str(), 1);
  sigset_t before;
  const sigset_t signals = block_signals(before);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Witness witness;
  const recording::ProcessTree tree(getpid(), false, witness.pid());
  std::optional<recording::Sampler> sampler;
  pid_t child = 0;
  try {
    sampler.emplace(parts.samples_path(), tree);
    child = spawn(command.arguments, before);
  } catch (const Error&) {
    parts.discard();
    throw;
  }

  const std::uint64_t own_peak = recording::highest_resident_bytes(getpid());
  std::optional<int> status;
  for (auto due = Clock::now(); !status; status = reap(child, own_peak, *sampler)) {
    if (Clock::now() >= due) {
      sampler->sample();
      due = Clock::now() + command.options.interval;
    }
    const auto wait =
        std::clamp<std::chrono::nanoseconds>(due - Clock::now(), 0ns, parts.keep_time());
    const timespec pause{wait / 1s, (wait % 1s).count()};
    const int signal = sigtimedwait(&signals, nullptr, &pause);
    if (signal <= 0 || signal == SIGCHLD) continue;
    const bool reached_command = witness.also_got(signal) && getpgid(child) == getpgrp();
    if (signal == command.window_signal) {
      parts.set_open(!parts.is_open());
    } else if (!reached_command) {
      kill(child, signal);
    }
  }

  CommandOutcome outcome{.wait_status = *status, .peaks = sampler->peaks()};
  report_survivors(tree);
  try {
    sampler->finish();
    const Joined joined = parts.join();
    for (const std::string& warning : joined.warnings) log::warn("{}", warning);
    outcome.recordings = joined.recordings;
  } catch (const std::exception& error) {
    log::warn("{}; join what is in {} with `trace merge`", error.what(), parts.folder().string());
  }
  return outcome;
}

}  // namespace accelscope::launcher
