// Usage: troubled_program SEED FOLDER
// Threads record, pause, flush and fork at random. Each process has a trace of its own, and may be
// killed or fill its disk. At the end, a line for each tells what it emitted.

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "accelscope/recorder.hpp"
#include "accelscope/session.hpp"

namespace {
using accelscope::Session;

constexpr unsigned kSteps = 1500;

// In memory that outlives a kill.
struct Tally {
  std::atomic<unsigned long> emitted, flushed, accepted_in_child;
  std::atomic<bool> started, has_small_disk, is_doomed, closed;
};
struct Tallies {
  std::atomic<unsigned> used;
  std::array<Tally, 6> all;
};

Tallies* tallies = nullptr;
std::filesystem::path folder;

bool is_refused(const std::function<void()>& call) {
  try {
    call();
    return false;
  } catch (const accelscope::Error&) {
    return true;
  }
}

class Process {
 public:
  [[noreturn]] static void run(unsigned number, unsigned seed) {
    alarm(100);  // A hang then shows as a process that neither closed nor was doomed.
    std::mt19937 random(seed);
    Tally& tally = tallies->all[number];
    tally.has_small_disk = random() % 3 == 0;
    tally.is_doomed = random() % 4 == 0;
    const rlimit limit{tally.has_small_disk ? 2000 + random() % 30'000 : RLIM_INFINITY,
                       RLIM_INFINITY};
    setrlimit(RLIMIT_FSIZE, &limit);
    Process process(folder / std::to_string(number), tally);
    std::vector<std::jthread> threads;
    threads.reserve(process.turns_.size());
    for (std::mutex& turn : process.turns_)
      threads.emplace_back(&Process::work, &process, std::ref(turn), random());
    threads.clear();
    if (tally.is_doomed) raise(SIGKILL);
    is_refused([&] { process.session_.close(); });
    tally.closed = true;
    _exit(0);
  }

 private:
  Process(const std::filesystem::path& path, Tally& tally)
      : path_(path), tally_(tally), session_({.device = "host", .path = path}) {}

  void work(std::mutex& turn, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<std::pair<std::string, bool>> open;  // And whether the begin was recorded.
    for (unsigned step = 0; step < kSteps || !open.empty(); ++step) {
      const unsigned dice = step < kSteps ? random() % 1000 : 999;
      if (dice < 1 && tally_.is_doomed) raise(SIGKILL);
      if (dice < 2) fork_a_child(random());
      if (dice < 15) pause_or_flush(random() % 4);

      const std::lock_guard lock(turn);
      const std::string name = "name " + std::to_string(random() % 500);
      if (dice < 100) {
        const unsigned count = random() % 100;
        tally_.emitted += is_on_ ? count : 0;
        accelscope::Recorder recorder(session_.timeline());
        for (unsigned i = 0; i < count; ++i) recorder.instant(i);
      } else if (dice < 350) {
        tally_.emitted += is_on_ ? 1 : 0;
        session_.instant(name);
      } else if (dice < 650) {
        tally_.emitted += is_on_ ? 1 : 0;
        session_.begin(open.emplace_back(name, is_on_).first);
      } else if (!open.empty()) {
        tally_.emitted += open.back().second ? 1 : 0;
        session_.end(open.back().first);
        open.pop_back();
      }
    }
  }

  // Between two calls of every thread, so that each knows whether its event counts.
  void pause_or_flush(unsigned choice) {
    const std::scoped_lock lock(turns_[0], turns_[1], turns_[2]);
    if (choice == 0) {
      session_.flush();
      tally_.flushed = tally_.emitted.load();
      return;
    }
    is_on_ = choice != 1;
    is_on_ ? session_.resume() : session_.pause();
  }

  // The other threads go on meanwhile, and may be anywhere in the library.
  void fork_a_child(unsigned seed) {
    const unsigned number = tallies->used++;
    if (number >= tallies->all.size()) return;
    if (const pid_t child = fork(); child != 0) {
      waitpid(child, nullptr, 0);
      return;
    }
    alarm(100);
    tallies->all[number].started = true;
    // A doomed parent may be dead by now, which frees its path.
    const bool all_refused =
        is_refused([&] { session_.instant("child"); }) &&
        is_refused([&] { std::ignore = session_.timeline(); }) &&
        is_refused([&] { session_.flush(); }) &&
        (tally_.is_doomed || is_refused([&] { Session({.device = "host", .path = path_}); }));
    if (!all_refused) ++tally_.accepted_in_child;
    session_.close();
    run(number, seed);
  }

  std::filesystem::path path_;
  Tally& tally_;
  Session session_;
  std::array<std::mutex, 3> turns_;
  bool is_on_ = true;
};

}  // namespace

int main(int /*argc*/, char** argv) {
  folder = argv[2];
  tallies = static_cast<Tallies*>(
      mmap(nullptr, sizeof(Tallies), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::signal(SIGXFSZ, SIG_IGN);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  tallies->all[0].started = true;
  if (fork() == 0) Process::run(tallies->used++, std::stoul(argv[1]));
  while (wait(nullptr) > 0) {
  }
  for (unsigned number = 0; number < tallies->all.size(); ++number) {
    if (!tallies->all[number].started) continue;
    const Tally& tally = tallies->all[number];
    std::printf("%u %lu %lu %lu %d %d %d\n", number, tally.emitted.load(), tally.flushed.load(),
                tally.accepted_in_child.load(), int{tally.has_small_disk}, int{tally.is_doomed},
                int{tally.closed});
  }
}
