#include "worker/child.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "core/arguments.hpp"
#include "core/fail.hpp"
#include "worker/socket.hpp"

namespace accelscope::worker {

using namespace std::chrono_literals;

std::string find_worker_program(const std::string& hint) {
  namespace fs = std::filesystem;
  constexpr const char* kName = "accelscope-worker";
  const char* given = std::getenv("ACCELSCOPE_WORKER");
  if (given != nullptr && *given != '\0') return given;

  std::error_code ignored;
  std::vector<fs::path> folders{fs::read_symlink("/proc/self/exe", ignored).parent_path(), hint};
  if (Dl_info self{}; dladdr(kName, &self) != 0 && self.dli_fname != nullptr) {
    const fs::path folder = fs::canonical(self.dli_fname, ignored).parent_path();
    // A library is in lib, or in lib/<architecture>.
    if (folder.string().find("/lib") != std::string::npos) {
      folders.insert(folders.end(), {folder / "../bin", folder / "../../bin"});
    }
  }
  for (const fs::path& folder : folders) {
    if (!folder.empty() && access((folder / kName).c_str(), X_OK) == 0) return folder / kName;
  }
  return kName;
}

Child::Child(std::vector<std::string> command, int socket, int staging) {
  command.push_back(std::to_string(getpid()));
  const std::vector<char*> arguments = argv_of(command);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kChildSocket);
  posix_spawn_file_actions_adddup2(&files, staging, kChildStaging);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
  posix_spawn_file_actions_addclosefrom_np(&files, kChildStaging + 1);
#endif
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&pid_, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail(ErrorCode::unavailable, "cannot start {}: {}; ACCELSCOPE_WORKER may give its path",
         command[0], errno_text(error));
  }
}

bool Child::wait(Deadline deadline) {
  for (auto pause = 100us; !ended_; pause = std::min(pause * 2, 10'000us)) {
    int status = 0;
    const int reaped = waitpid(pid_, &status, WNOHANG);
    if (reaped == pid_) status_ = status;
    ended_ = reaped == pid_ || (reaped < 0 && errno == ECHILD);
    if (ended_ || std::chrono::steady_clock::now() >= deadline) break;
    std::this_thread::sleep_for(pause);
  }
  return ended_;
}

void Child::kill() {
  if (wait({})) return;
  ::kill(pid_, SIGKILL);
  // One that hangs in a driver cannot die yet, and must not hang us too.
  static_cast<void>(wait(deadline_in(5s)));
}

std::string Child::fate() const {
  if (!ended_) return "does not answer, and cannot be killed";
  if (!status_) return "ended, and something else took its exit status";
  if (WIFEXITED(*status_)) return fmt::format("exited with status {}", WEXITSTATUS(*status_));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(*status_),
                     strsignal(WTERMSIG(*status_)));
}

}  // namespace accelscope::worker
