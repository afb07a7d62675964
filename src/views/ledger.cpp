#include "views/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "trace/analysis/books.hpp"
#include "trace/ledger_names.hpp"
#include "views/table.hpp"

namespace accelscope::views {
namespace {

std::string size_text(std::int64_t bytes, bool as_change = false) {
  const char* sign = bytes < 0 ? "-" : as_change && bytes > 0 ? "+" : "";
  return sign + format_bytes(static_cast<std::uint64_t>(std::abs(bytes)));
}

std::string time_text(std::int64_t time_ns) {
  return format_duration(static_cast<double>(time_ns));
}

// A frame of a source file that is not in an installed package.
bool is_the_programs_own(const std::string& frame) {
  const std::size_t colon = frame.find_last_not_of("0123456789)");
  const auto has = [&](const char* part) { return frame.find(part) != std::string::npos; };
  return colon != std::string::npos && frame[colon] == ':' && !has("-packages/") &&
         !has("/lib/python") && !has("(<frozen") && !has("/include/") && !has("(../") &&
         !has("(./");
}

// Packages are known by their own names, wherever they are installed.
std::string frame_text(std::string frame) {
  constexpr std::string_view kPackages = "-packages/";
  const std::size_t folder = frame.rfind(kPackages);
  const std::size_t path = frame.rfind(" (", folder);
  if (folder != std::string::npos && path != std::string::npos)
    frame.erase(path + 2, folder + kPackages.size() - path - 2);
  return printable(frame);
}

// The program's own lines say most, and lie under dozens of a framework's. Next come the innermost
// line of a script or of the program, what that called, and its callers.
std::string frames_text(const std::vector<std::string>& frames, std::size_t most) {
  std::vector<bool> shown(frames.size());
  std::size_t left = most;
  const auto show = [&](std::size_t at) {
    if (at >= frames.size() || shown[at] || left == 0) return;
    shown[at] = true;
    --left;
  };
  for (std::size_t at = 0; at < frames.size() && left > most / 2; ++at) {
    if (is_the_programs_own(frames[at])) show(at);
  }
  auto line = std::ranges::find_if(
      frames, [](const auto& frame) { return frame.find(".py:") != std::string::npos; });
  if (line == frames.end()) line = std::ranges::find_if(frames, is_the_programs_own);
  const bool starts_inside = line != frames.end() && line != frames.begin() && frames.size() > most;
  for (std::size_t at = starts_inside ? line - frames.begin() - 1 : 0; at < frames.size(); ++at)
    show(at);
  std::string text;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    if (shown[at])
      text +=
          "      " +
          (most < frames.size() ? shorten(frame_text(frames[at]), 160) : frame_text(frames[at])) +
          '\n';
    if (!shown[at] && (at == 0 || shown[at - 1])) text += "      ...\n";
  }
  return text;
}

std::string owner_table(const char* title, const std::vector<MemoryOwner>& owners,
                        std::int64_t whole, const LedgerStyle& style) {
  if (owners.empty()) return {};
  const bool shares = whole > 0 && !style.since_ns;
  Table table({{title, Align::left, true},
               {"KIND"},
               {style.since_ns ? "CHANGE" : "SIZE", Align::right},
               {shares ? "SHARE" : "", Align::right},
               {"COUNT", Align::right}});
  for (const MemoryOwner& owner : owners) {
    const double share =
        100 * static_cast<double>(owner.bytes) / static_cast<double>(shares ? whole : 1);
    table.add_row({owner.library.empty() ? "-" : owner.library, owner.kind,
                   size_text(owner.bytes, style.since_ns.has_value()),
                   shares ? fmt::format("{:.1f}%", share) : "",
                   owner.count != 0 ? std::to_string(owner.count) : "-"});
  }
  return '\n' + table.render(style.color);
}

std::string stacks_text(const DeviceLedger& ledger, const LedgerStyle& style) {
  std::string text;
  std::size_t listed = 0;
  for (const MemoryStack& stack : ledger.stacks) {
    if (stack.frames.empty() && !style.since_ns) continue;  // The owners have said it all.
    if (listed++ >= style.stacks) continue;
    text +=
        fmt::format("\n{}{}  {}{}\n{}", size_text(stack.bytes, style.since_ns.has_value()),
                    stack.count > 1 ? fmt::format(" in {} pieces", format_count(stack.count)) : "",
                    printable(trace::owner_title(stack)),
                    stack.kernel.empty() ? "" : ", for " + printable(shorten(stack.kernel, 100)),
                    frames_text(stack.frames, style.frames));
  }
  if (listed > style.stacks && style.stacks != 0)
    text += fmt::format("\n... and {} more stacks\n", format_count(listed - style.stacks));
  const auto is_tensors = [](const MemoryOwner& owner) {
    return owner.kind == trace::ledger::kTensors;
  };
  if (std::ranges::any_of(ledger.owners, is_tensors) &&
      std::ranges::none_of(ledger.stacks, is_tensors)) {
    text +=
        "\nPyTorch's stacks show where its cache grew. `record --tensor-stacks` shows where each "
        "tensor was made.\n";
  }
  return text;
}

std::string failure_text(const FailedAllocation& failure, const LedgerStyle& style) {
  std::string text = fmt::format(
      "\nAn allocation failed at {}: {} asked for {}, and {}.\n{}", time_text(failure.at_ns),
      failure.library.empty() ? "the program" : printable(failure.library),
      failure.asked_bytes ? format_bytes(*failure.asked_bytes) : "an unknown size",
      failure.free_bytes ? format_bytes(*failure.free_bytes) + " was free"
                         : "the driver does not say what was free",
      frames_text(failure.frames, style.frames));
  for (const auto& [process, bytes] : failure.other_processes) {
    text += fmt::format("Process {} held {}.\n", printable(process), format_bytes(bytes));
  }
  return text;
}

}  // namespace

std::string ledger_text(const DeviceLedger& ledger, const LedgerStyle& style) {
  std::string text =
      fmt::format("{}, process {}: {} {}", printable(ledger.device), ledger.pid,
                  size_text(ledger.bytes, style.since_ns.has_value()),
                  style.since_ns ? fmt::format("since {}, ", time_text(*style.since_ns)) : "");
  text += style.moment.empty() ? "now\n"
                               : fmt::format("{} ({})\n", style.moment, time_text(ledger.at_ns));
  if (!ledger.unexplained_bytes)
    text += fmt::format("This rests on {}.\n", printable(ledger.basis));
  if (ledger.began_late) text += "The ledger began after the process had taken memory.\n";
  if (ledger.failure) text += failure_text(*ledger.failure, style);
  std::vector<MemoryOwner> owners = ledger.owners;
  if (ledger.unexplained_bytes)
    owners.push_back({.kind = "unexplained", .bytes = *ledger.unexplained_bytes});
  const std::string tables = owner_table("OWNER", owners, ledger.bytes, style) +
                             owner_table("APART FROM THAT", ledger.apart, 0, style);
  // Whoever asks what grew wants the line.
  return text + (style.since_ns ? stacks_text(ledger, style) + tables
                                : tables + stacks_text(ledger, style));
}

std::string peaks_text(const std::vector<trace::PeakChange>& peaks, bool color) {
  constexpr std::size_t kOwnersListed = 8;
  if (peaks.empty()) return {};
  Table table({{"PEAK MEMORY", Align::left, true},
               {"BEFORE", Align::right},
               {"AFTER", Align::right},
               {"CHANGE", Align::right},
               {""}});
  const auto add = [&](const std::string& title, std::optional<std::int64_t> before,
                       std::optional<std::int64_t> after, bool regressed) {
    table.add_row({title, before ? size_text(*before) : "-", after ? size_text(*after) : "-",
                   before && after ? size_text(*after - *before, true) : "-",
                   regressed ? Cell("LARGER", "31") : Cell("")});
  };
  for (const trace::PeakChange& peak : peaks) {
    add(peak.device, peak.before_bytes, peak.after_bytes, peak.regressed);
    for (const auto& owner :
         std::span(peak.owners).first(std::min(peak.owners.size(), kOwnersListed))) {
      add("  " + owner.title, owner.before_bytes, owner.after_bytes, false);
    }
  }
  return '\n' + table.render(color);
}

}  // namespace accelscope::views
