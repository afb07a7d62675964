#include <langinfo.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>
#include <cwchar>

#include "cli/live.hpp"
#include "core/cleanup.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "live/top_screen.hpp"
#include "views/table.hpp"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace accelscope::live {
namespace {

constexpr Query kQuery{.process_owners = true, .health = true, .process_utilization = true};

int print_once(const System& system, const std::vector<std::string>& selectors) {
  TopScreen screen(false);
  screen.add(std::make_shared<Sample>(Sample{system.read(kQuery, selectors)}));
  std::string text;
  for (const Line& line : screen.lines(80, SIZE_MAX)) {
    for (const Span& span : line) text += span.text;
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  cli::print(text);
  return 0;
}

void start_curses(Cleanup& cleanup) {
  if (newterm(nullptr, stdout, stdin) == nullptr) {
    fail(ErrorCode::unavailable, "TERM names no terminal that is known here; try TERM=xterm");
  }
  cleanup.add(endwin);
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(50);
  if (!views::stdout_has_color() || start_color() == ERR) return;
  use_default_colors();
  init_pair(static_cast<short>(Tone::good), COLOR_CYAN, -1);
  init_pair(static_cast<short>(Tone::warning), COLOR_YELLOW, -1);
  init_pair(static_cast<short>(Tone::bad), COLOR_RED, -1);
}

// Counts columns, not characters, so that wide ones cannot wrap the line.
void draw_line(int row, const Line& line) {
  wmove(stdscr, row, 0);
  int room = COLS;
  for (const Span& span : line) {
    wattrset(stdscr, span.tone == Tone::heading ? A_REVERSE
                     : span.tone == Tone::faint ? A_DIM
                                                : COLOR_PAIR(static_cast<int>(span.tone)));
    for (std::string_view rest = span.text; !rest.empty();) {
      wchar_t character = 0;
      std::mbstate_t state{};
      std::size_t size = std::mbrtowc(&character, rest.data(), rest.size(), &state);
      if (size == 0 || size > rest.size()) size = 1;
      if (character == 0 || wcwidth(character) < 0) character = L'?';
      rest.remove_prefix(size);
      room -= wcwidth(character);
      if (room < 0) return;
      waddnwstr(stdscr, &character, 1);
    }
    if (span.tone == Tone::heading) whline(stdscr, ' ' | A_REVERSE, room);
  }
}

void draw(const TopScreen& screen, int& first) {
  const std::vector<Line> lines = screen.lines(COLS, LINES);
  const int count = static_cast<int>(lines.size());
  first = std::clamp(first, 0, std::max(0, count - (LINES - 1)));
  werase(stdscr);
  for (int row = 0; row < LINES - 1 && first + row < count; ++row)
    draw_line(row, lines[first + row]);
  draw_line(LINES - 1, screen.footer());
  wrefresh(stdscr);
}

// Returns whether to go on.
bool read_keys(TopScreen& screen, int& first) {
  for (int key = 0; (key = wgetch(stdscr)) != ERR;) {
    if (key == KEY_DOWN || key == KEY_NPAGE) first += key == KEY_DOWN ? 1 : LINES - 2;
    if (key == KEY_UP || key == KEY_PPAGE) first -= key == KEY_UP ? 1 : LINES - 2;
    if (!screen.press(key == KEY_BACKSPACE ? TopScreen::kErase : key)) return false;
  }
  return true;
}

}  // namespace

int top(const cli::MachineOptions& machine, std::chrono::milliseconds interval) {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDOUT_FILENO) == 0 || terminal == nullptr || std::string_view(terminal) == "dumb") {
    const System system = machine.system();
    return print_once(system, machine.selectors(system));
  }
  const Signals signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGUSR1};
  const System system = machine.system();
  const Sampler sampler(system, machine.selectors(system), kQuery, interval,
                        [] { kill(getpid(), SIGUSR1); });
  std::setlocale(LC_CTYPE, "");
  TopScreen screen(std::string_view(nl_langinfo(CODESET)) == "UTF-8");
  screen.add(sampler.latest());
  Cleanup cleanup;
  start_curses(cleanup);
  std::array<pollfd, 2> waits{{{signals.descriptor(), POLLIN, 0},
                               {isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : -1, POLLIN, 0}}};
  for (int first = 0;;) {
    draw(screen, first);
    if (poll(waits.data(), waits.size(), -1) < 0) continue;
    if ((waits[1].revents & (POLLHUP | POLLERR)) != 0) return 0;
    if (waits[1].revents != 0 && !read_keys(screen, first)) return 0;
    if (waits[0].revents == 0) continue;
    const int signal = signals.next();
    if (signal == SIGUSR1) {
      screen.add(sampler.latest());
    } else if (signal != SIGWINCH) {
      return 0;
    } else if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) {
      resizeterm(size.ws_row, size.ws_col);
    }
  }
}

}  // namespace accelscope::live
