#include "worker/serve.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "core/log.hpp"
#include "core/parse.hpp"
#include "worker/engine.hpp"
#include "worker/socket.hpp"

namespace accelscope::worker {
namespace {

// Ctrl-C reaches the whole process group, but what it means is for the parent to say. Unlike
// SIG_IGN, a handler is not passed on to the programs that tasks start.
void leave_interrupts_to_parent() {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

int serve(std::string_view parent_pid, const TaskFunction& resident) {
  // The kernel ends us with the parent, even in a task. The test covers a parent that died first.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (parse_unsigned(parent_pid) != static_cast<std::uint64_t>(getppid()) ||
      fcntl(kChildSocket, F_SETFD, FD_CLOEXEC) != 0) {
    log::write("error",
               "only a running accelscope Worker starts this program, directly or by exec");
    return 2;
  }
  leave_interrupts_to_parent();
  Socket socket(kChildSocket, false);
  try {
    Staging staging(kChildStaging);
    close(kChildStaging);
    Engine engine(&staging);
    while (!socket.ended()) {
      const std::optional<Message> request = socket.receive();
      if (!request) continue;
      socket.send(encode(engine.handle(*request, resident)));
      if (request->kind == Kind::close) break;
    }
  } catch (const std::exception& error) {
    log::write("error", error.what());
    return 1;
  }
  return 0;
}

}  // namespace accelscope::worker
