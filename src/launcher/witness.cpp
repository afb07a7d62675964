#include "launcher/witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace accelscope::launcher {
namespace {

[[noreturn]] void answer(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // Not ours, or `killall` would look like the group.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (stream != socket) close(stream);
  }
  for (char signal = 0; read(socket, &signal, 1) == 1;) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    // A group's members get a signal one after another.
    const timespec patience{0, 10'000'000};
    const char got = sigtimedwait(&only, nullptr, &patience) == signal ? 1 : 0;
    send(socket, &got, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Witness::Witness() {
  int ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  pid_ = fork();
  if (pid_ == 0) {
    close(ends[0]);
    answer(ends[1]);
  }
  close(ends[1]);
  socket_ = ends[0];
}

Witness::~Witness() {
  close(socket_);
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
}

bool Witness::also_got(int signal) const {
  auto byte = static_cast<char>(signal);
  return send(socket_, &byte, 1, MSG_NOSIGNAL) == 1 && read(socket_, &byte, 1) == 1 && byte == 1;
}

}  // namespace accelscope::launcher
