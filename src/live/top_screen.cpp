#include "live/top_screen.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/health.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "views/cells.hpp"

namespace accelscope::live {
namespace {

constexpr std::size_t kFiguresWidth = 21;  // "139.8G free of 140.4G"
constexpr std::size_t kSensorsWidth = 21;  // Utilisation, power, temperature and state.

constexpr const char* kHelp[] = {
    "Keys",
    "  /          Filter by device, state, PID, user, job, pod or command",
    "  Enter Esc  Keep the filter, or clear it",
    "  m c        Sort processes by memory or utilisation; again turns it round",
    "  p n u j d  Sort by PID, name, user, job or device",
    "  t          Hide or show partitions",
    "  arrows     Scroll, as Page Up and Page Down do",
    "  h ?        Show or hide this help",
    "  q          Quit",
    "",
    "States",
    "  ok         Healthy",
    "  idle       Healthy, and held by processes that give it no work",
    "  WARN       It works, but see the reason under it",
    "  FAIL       It is failing, and `accelscope pick` avoids it",
    "  ?          Unknown, here and in every column",
    "",
    "The graph after UTIL is its history, with the latest sample on the right."};

std::string sensor(const Reading<double>& reading, const char* unit) {
  return reading ? fmt::format("{:.0f}{}", *reading, unit) : "?";
}

std::string repeat(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- != 0) text += piece;
  return text;
}

std::string gibibytes(const Count& bytes) {
  return bytes ? fmt::format("{:.1f}G", std::ldexp(static_cast<double>(*bytes), -30)) : "?";
}

Span state_of(const DeviceInfo& device) {
  const std::string verdict = device.health.verdict.value_or("");
  if (verdict == kFailing || is_down(device)) return {"FAIL", Tone::bad};
  if (verdict == kWarning) return {"WARN", Tone::warning};
  if (device.held_idle.value_or(false)) return {"idle", Tone::warning};
  return verdict.empty() ? Span{"?", Tone::faint} : Span{"ok", Tone::good};
}

// What the device's own line has no room for.
void add_remarks(std::vector<Line>& lines, const DeviceInfo& device) {
  const Span state = state_of(device);
  std::vector<std::string> remarks = device.health.reasons.value_or({});
  if (remarks.empty() && !device.memory.free_bytes) {
    remarks.push_back(device.memory.free_bytes.unknown().text());
  }
  if (device.simulated) remarks.emplace_back("simulated");
  if (!remarks.empty()) {
    lines.push_back({{"  " + printable(join(remarks, "; ")),
                      state.tone == Tone::good ? Tone::faint : state.tone}});
  }
  if (state.tone == Tone::bad && !views::whereabouts(device).empty()) {
    lines.push_back({{"  " + printable(views::whereabouts(device)), Tone::faint}});
  }
}

}  // namespace

std::string fit(std::string_view text, std::size_t width) {
  const std::string cut = shorten(printable(text), width);
  return cut + std::string(width - std::min(width, text_width(cut)), ' ');
}

void TopScreen::add(std::shared_ptr<const Sample> sample) {
  sample_ = std::move(sample);
  history_.add(sample_->machine);
}

void TopScreen::edit_filter(int key) {
  std::string& text = filter_.text;
  if (key == '\n' || key == '\r') {
    typing_ = false;
  } else if (key == kErase || key == '\b') {
    while (!text.empty() && (text.back() & 0xC0) == 0x80) text.pop_back();
    if (!text.empty()) text.pop_back();
  } else if (key >= ' ' && key <= 0xff) {
    text += static_cast<char>(key);
  }
}

bool TopScreen::press(int key) {
  if (key == kEscape) {
    if (!helping_) filter_ = {};
    typing_ = helping_ = false;
  } else if (typing_) {
    edit_filter(key);
  } else if (key == 'q') {
    return false;
  } else if (key == '/') {
    typing_ = true;
    helping_ = false;
  } else if (key == 'h' || key == '?') {
    helping_ = !helping_;
  } else if (key == 't') {
    partitions_turned_ = !partitions_turned_;
  } else if (key < 0x80 &&
             std::string_view("mcpnujd").find(static_cast<char>(key)) != std::string_view::npos) {
    order_ = {key, key == order_.key && !order_.reversed};
  }
  return true;
}

Line TopScreen::footer() const {
  if (typing_)
    return {{"Filter: " + printable(filter_.text) + "_"},
            {"  Enter keeps it, Esc clears it", Tone::faint}};
  if (!filter_.text.empty()) {
    return {{"q quit  h help  Esc clears  ", Tone::faint},
            {"Filter: " + printable(filter_.text), Tone::warning}};
  }
  return {{"q quit  h help  / filter  sort: m memory  c util  u user  j job  t partitions",
           Tone::faint}};
}

std::string TopScreen::graph(const History::Shares& shares, std::size_t width) const {
  constexpr std::array kBlocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array kLetters{"_", ".", ",", "-", "=", "+", "*", "#"};
  const std::size_t shown = std::min(width, shares.size());
  std::string text(width - shown, ' ');
  for (std::size_t i = shares.size() - shown; i < shares.size(); ++i) {
    const std::optional<float> share = shares[i];
    text += share ? (unicode_ ? kBlocks : kLetters)[std::lround(*share * 7)] : " ";
  }
  return text;
}

void TopScreen::add_device(std::vector<Line>& lines, const DeviceInfo& device,
                           const Widths& widths) const {
  const Memory& memory = device.memory;
  const std::optional<float> share = share_taken(memory);
  const std::size_t full = std::max<std::size_t>(
      std::lround(share.value_or(0) * static_cast<float>(widths.bar)), share > 0.01 ? 1 : 0);
  const Tone fullness = share > 0.9 ? Tone::bad : share > 0.7 ? Tone::warning : Tone::good;
  const Span state = state_of(device);
  const bool is_troubled = state.text == "FAIL" || state.text == "WARN";
  const History::Track& track = history_.of(device.id);
  const std::string figures = share ? fmt::format("{:>6} free of {}", gibibytes(memory.free_bytes),
                                                  gibibytes(memory.total_bytes))
                                    : fmt::format("{:>6} in all", gibibytes(memory.total_bytes));
  Line& line =
      lines.emplace_back(Line{{fit(device.id, widths.id) + " " +
                                   fit(views::short_name(device, widths.name), widths.name) + " ",
                               is_troubled ? state.tone : Tone::plain},
                              {fit(state.text, 5), state.tone},
                              {repeat(unicode_ ? "█" : "#", full), fullness},
                              {repeat(!share     ? " "
                                      : unicode_ ? "░"
                                                 : ".",
                                      widths.bar - full),
                               Tone::faint},
                              {" " + fit(figures, kFiguresWidth)}});
  if (widths.memory_history != 0)
    line.push_back({" " + graph(track.memory, widths.memory_history - 1), fullness});
  line.insert(line.end(),
              {{fmt::format(" {:>4} ", views::percent_cell(device.utilization_percent))},
               {graph(track.utilization, widths.history), Tone::good},
               {fmt::format(" {:>5}", sensor(device.power_watts, "W"))},
               {fmt::format(" {:>4}", sensor(device.temperature_celsius, "C")),
                device.temperature_celsius.value_or(0) > 90 ? Tone::bad : Tone::plain}});
}

void TopScreen::add_partitions(std::vector<Line>& lines, const DeviceInfo& device,
                               const Widths& widths) const {
  const auto tells_nothing = [](const DeviceInfo& part) {
    return !part.memory.free_bytes && !is_down(part);
  };
  const std::string mode = printable(
      trim(device.compute_partition.value_or("") + " " + device.memory_partition.value_or("")));
  if (std::all_of(device.partitions.begin(), device.partitions.end(), tells_nothing)) {
    if (device.partitions.empty()) return;
    lines.push_back(
        {{fmt::format("  {}: {} partitions of {}, use unknown", mode, device.partitions.size(),
                      views::bytes_cell(device.partitions[0].memory.total_bytes)),
          Tone::faint}});
    return;
  }
  for (const DeviceInfo& part : device.partitions) {
    add_device(lines, part, widths);
    Line& line = lines.back();
    line[0].text = fit(" " + part.id, widths.id + widths.name + 2);
    if (!is_down(part)) line[1].text = fit("", 5);
    line.resize(line.size() - 4);  // Sensors are the whole device's.
  }
}

std::vector<const DeviceInfo*> TopScreen::shown_devices() const {
  std::vector<const DeviceInfo*> shown;
  for (const DeviceInfo& device : sample_->machine.devices) {
    const auto uses = processes_on(device);
    const auto is_found = [&](const auto& use) { return filter_.finds(*use.second); };
    if (filter_.finds(device) || std::any_of(uses.begin(), uses.end(), is_found))
      shown.push_back(&device);
  }
  if (sample_->machine.devices.empty()) shown.push_back(&sample_->machine.host);
  return shown;
}

std::vector<Line> TopScreen::lines(std::size_t width, std::size_t height) const {
  std::vector<Line> lines;
  if (helping_) {
    for (const char* text : kHelp) lines.push_back({{text}});
    return lines;
  }
  if (!sample_->error.empty()) return {{{printable(sample_->error), Tone::bad}}};
  const Machine& machine = sample_->machine;
  lines.push_back({{printable(fmt::format("accelscope on {}   host memory: {} free of {}",
                                          machine.host.name.value_or("an unknown host"),
                                          views::bytes_cell(machine.host.memory.free_bytes),
                                          views::bytes_cell(machine.host.memory.total_bytes)))}});
  for (const BackendStatus& status : machine.backends) {
    if (!is_down(status)) continue;
    lines.push_back(
        {{printable(fmt::format("{}: {}: {}", status.name, to_string(status.state), status.detail)),
          Tone::bad}});
  }
  if (machine.devices.empty()) {
    lines.push_back({{"No accelerator was found; see `accelscope doctor`.", Tone::faint}});
  }

  const std::vector<const DeviceInfo*> devices = shown_devices();
  std::size_t id_width = 6;
  std::size_t partitions = 0;
  for (const DeviceInfo* device : devices) {
    id_width = std::clamp<std::size_t>(device->id.size(), id_width, 20);
    partitions += device->partitions.size();
  }
  const std::size_t fixed = id_width + kFiguresWidth + kSensorsWidth + 4;
  const std::size_t room = std::max(width, fixed + 16) - fixed;
  Widths widths{id_width, std::min<std::size_t>(room * 2 / 5, 26),
                std::min<std::size_t>(room / 5, 20)};
  const std::size_t graphs = room - widths.name - widths.bar;
  widths.memory_history = graphs >= 24 ? graphs / 3 : 0;
  widths.history = graphs - widths.memory_history;
  lines.push_back({{fmt::format("{} {} {}{} UTIL {} POWER TEMP", fit("DEVICE", widths.id),
                                fit("NAME", widths.name), fit("STATE", 6),
                                fit("MEMORY", widths.bar + kFiguresWidth + widths.memory_history),
                                fit("HISTORY", widths.history)),
                    Tone::heading}});
  // Partitions give way where they would push devices or processes off the screen.
  const bool with_partitions = (devices.size() + partitions + 10 <= height) != partitions_turned_;
  for (const DeviceInfo* device : devices) {
    add_device(lines, *device, widths);
    add_remarks(lines, *device);
    if (with_partitions) add_partitions(lines, *device, widths);
  }
  if (machine.devices.empty()) return lines;
  const std::vector<Line> processes = process_lines(machine, filter_, order_, width);
  lines.insert(lines.end(), processes.begin(), processes.end());
  return lines;
}

}  // namespace accelscope::live
