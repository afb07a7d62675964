#include "backends/linux/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "backends/linux/pci.hpp"
#include "core/deadline.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope {
namespace {

constexpr std::size_t kMostEvents = 32;
constexpr std::size_t kLongestRecord = 8192;
constexpr std::size_t kLongestText = 200;
constexpr int kMostReadsAtOnce = 1 << 17;

// "NVRM: Xid (PCI:0000:01:00 GPU-I:05): 94, pid=7194, name=python, Contained: ..."
std::optional<LoggedEvent> parse_xid(std::string_view text) {
  std::string_view place = take_until(text, ')');
  if (place.starts_with("PCI:")) place.remove_prefix(4);
  place = place.substr(0, place.find_first_of(" ."));
  const auto address = parse_pci_address(std::string(place) + ".0");
  take_until(text, ':');
  const auto code = parse_unsigned(take_until(text, ','));
  if (!address || !code) return {};
  return LoggedEvent{*address, {0, "xid", *code, std::string(trim(text))}};
}

// "amdgpu 0000:03:00.0: amdgpu: GPU reset(2) succeeded!"
std::optional<LoggedEvent> parse_reset(std::string_view text) {
  const std::string_view driver = take_until(text, ' ');
  if (driver != "amdgpu" && driver != "i915" && driver != "xe") return {};
  const std::string_view place = take_until(text, ' ');
  const auto address = parse_pci_address(place.substr(0, place.rfind(':')));
  const auto has = [&](std::string_view words) { return text.find(words) != text.npos; };
  const bool failed =
      (has("GPU reset(") && has("failed")) || has("as wedged") || has("Failed to reset chip");
  const bool done =
      (has("GPU reset(") && has("succeeded")) || has("Resetting chip") || has(": reset done");
  if (!address || (!failed && !done)) return {};
  return LoggedEvent{*address, {0, failed ? "failed reset" : "reset", 0, std::string(text)}};
}

std::uint64_t boot_unix_ms(const Tree& tree) {
  using namespace std::chrono;
  if (tree.live()) {
    return (system_clock::now().time_since_epoch() - steady_clock::now().time_since_epoch()) / 1ms;
  }
  return 1000 * find_number(tree.text("proc/stat").value_or(""), "btime").value_or(0);
}

}  // namespace

// "<priority>,<sequence>,<microseconds since boot>,<flags>;<text>"
std::optional<LoggedEvent> parse_kernel_record(std::string_view record,
                                               std::uint64_t boot_unix_ms) {
  std::string_view head = take_until(record, ';');
  const auto priority = parse_unsigned(take_until(head, ','));
  take_until(head, ',');
  const auto microseconds = parse_unsigned(take_until(head, ','));
  // What programs write to the log has a facility, in the bits above the three of the level.
  if (!priority || *priority > 7 || !microseconds) return {};
  constexpr std::string_view kXid = "NVRM: Xid (";
  auto found =
      record.starts_with(kXid) ? parse_xid(record.substr(kXid.size())) : parse_reset(record);
  if (!found) return {};
  found->event.unix_time_ms = boot_unix_ms + *microseconds / 1000;
  found->event.text = shorten(valid_utf8(trim(found->event.text)), kLongestText);
  return found;
}

void keep_event(std::vector<DeviceEvent>& events, DeviceEvent event) {
  events.push_back(std::move(event));
  if (events.size() <= kMostEvents) return;
  std::map<std::pair<std::string, std::uint64_t>, int> repeats;
  for (const DeviceEvent& one : events) ++repeats[{one.kind, one.code}];
  events.erase(std::max_element(events.begin(), events.end(), [&](const auto& a, const auto& b) {
    return repeats[{a.kind, a.code}] < repeats[{b.kind, b.code}];
  }));
}

KernelLog::~KernelLog() {
  if (file_ >= 0) close(file_);
}

// The device gives one record a read, and a saved copy of it gives any part of many.
void KernelLog::read_new_records() {
  const std::uint64_t boot = boot_unix_ms(tree_);
  char buffer[kLongestRecord];
  for (int reads = 0; reads < kMostReadsAtOnce; ++reads) {
    const ssize_t size = read(file_, buffer, sizeof buffer);
    if (size < 0 && (errno == EPIPE || errno == EINTR)) continue;  // EPIPE: some were overwritten.
    if (size <= 0) return;
    std::string_view text = unfinished_line_.append(buffer, size);
    while (text.find('\n') != text.npos) {
      if (auto found = parse_kernel_record(take_until(text, '\n'), boot)) {
        keep_event(events_[found->pci], std::move(found->event));
      }
    }
    unfinished_line_ = std::string(text.substr(0, kLongestRecord));
  }
}

Reading<std::vector<DeviceEvent>> KernelLog::events_of(const std::string& pci) {
  const auto lock = lock_process_state();
  // A forked child shares its parent's place in the file, so it starts again with its own.
  if (file_ < 0 || opener_ != getpid()) {
    if (file_ >= 0) close(file_);
    events_.clear();
    opener_ = getpid();
    file_ =
        open((tree_.prefix() + "dev/kmsg").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file_ < 0) return read_failure("dev/kmsg", errno);
  }
  read_new_records();
  return events_[pci];
}

}  // namespace accelscope
