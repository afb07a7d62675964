#include "inject/endings.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "inject/imports.hpp"

namespace accelscope::inject {
namespace {

using Handler = void (*)(int);

std::atomic<void (*)()> finish_recording;

void on_termination(int number) {
  finish_recording.load()();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

[[noreturn]] void exit_at_once(int status) {
  finish_recording.load()();
  _exit(status);
}

// The first process of a container does not die of a signal that it leaves alone.
bool is_ours_to_handle(int number, Handler handler) {
  return number == SIGTERM && handler == SIG_DFL && getpid() != 1;
}

int change_action(int number, const struct sigaction* action, struct sigaction* before) {
  struct sigaction ours {};
  ours.sa_handler = on_termination;
  if (action != nullptr && is_ours_to_handle(number, action->sa_handler)) action = &ours;
  const int result = sigaction(number, action, before);
  if (result == 0 && before != nullptr && before->sa_handler == on_termination) *before = {};
  return result;
}

Handler change_handler(int number, Handler handler) {
  const Handler before =
      std::signal(number, is_ours_to_handle(number, handler) ? on_termination : handler);
  return before == on_termination ? SIG_DFL : before;
}

void* replacement(const char* symbol) {
  const std::string_view name = symbol[0] == '_' && symbol[1] == 'Z' ? "" : symbol;
  if (name == "_exit" || name == "_Exit") return reinterpret_cast<void*>(exit_at_once);
  if (name == "sigaction") return reinterpret_cast<void*>(change_action);
  return name == "signal" ? reinterpret_cast<void*>(change_handler) : nullptr;
}

}  // namespace

void call_at_end(void (*finish)()) {
  // Each time anew, so that it runs before the handlers of a driver that has loaded since.
  std::atexit(finish);
  if (finish_recording.exchange(finish) != nullptr) return;
  replace_imports(replacement);
  struct sigaction action {};
  if (sigaction(SIGTERM, nullptr, &action) == 0 && is_ours_to_handle(SIGTERM, action.sa_handler)) {
    change_action(SIGTERM, &action, nullptr);
  }
}

}  // namespace accelscope::inject
