#include <unistd.h>

#include <fstream>

#include "cli/live.hpp"
#include "core/arguments.hpp"
#include "core/fail.hpp"

namespace accelscope::live {
namespace {

[[noreturn]] void hand_over() {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("accelscope-live");
  std::ifstream command_line("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  const std::vector<char*> arguments = argv_of(words);
  execv(program.c_str(), arguments.data());
  fail(ErrorCode::unavailable,
       "{}: {}; this command needs that program beside accelscope; it is built where ncurses is "
       "installed",
       program.string(), errno_text());
}

}  // namespace

int serve(const cli::MachineOptions&, std::chrono::milliseconds, const ServeOptions&) {
  hand_over();
}
int top(const cli::MachineOptions&, std::chrono::milliseconds) { hand_over(); }
int pick_in_fleet(const std::string&, std::uint64_t, std::uint64_t, cli::Format) { hand_over(); }

}  // namespace accelscope::live
