#include "launcher/parts.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/fail.hpp"
#include "core/output_file.hpp"
#include "inject/interface.hpp"
#include "ptx/sites.hpp"
#include "recording/ambient.hpp"
#include "recording/producers/host/host_events.hpp"
#include "trace/merge.hpp"

namespace accelscope::launcher {
namespace {
namespace fs = std::filesystem;
using recording::host_time_ns;

std::int64_t nanoseconds(std::chrono::nanoseconds time) { return time.count(); }

// A child that outlives the command goes on writing to its part.
bool is_being_written(const trace::Info& part) {
  std::error_code gone;  // A dead process that nobody has waited for has no program.
  return !part.closed && part.origin.pid != static_cast<std::uint64_t>(getpid()) &&
         fs::exists(fmt::format("/proc/{}/exe", part.origin.pid), gone);
}

// The injected library calls its parts PID-WHAT-TIME. Those that differ only in the time are one
// series. Others have none.
std::string series_of(const fs::path& part) {
  const std::string name = part.filename();
  return std::count(name.begin(), name.end(), '-') == 2 ? name.substr(0, name.rfind('-')) : "";
}

}  // namespace

Parts::Parts(RecordOptions options)
    : options_(std::move(options)), folder_(fs::absolute(options_.output).concat(".parts")) {
  if (options_.keep_last && (options_.delay || options_.duration || options_.starts_paused)) {
    fail(ErrorCode::bad_input,
         "keeping the last seconds excludes a delay, a duration and a signal");
  }
  if (!options_.inside && (options_.sites || options_.warm_up))
    fail(ErrorCode::bad_input, "sites and a warm-up are for looking inside kernels; add `inside`");
  if (options_.inside && options_.inside->empty())
    fail(ErrorCode::bad_input, "inside: an empty pattern matches no kernel; \"*\" matches all");
  if (options_.sites) std::ignore = ptx::SiteKinds::parse(*options_.sites);
  if (options_.tensor_stacks && !options_.ledger)
    fail(ErrorCode::bad_input, "the stacks of tensors need the ledger");
  for (const auto& length : {options_.duration, options_.keep_last}) {
    if (length && length->count() <= 0)
      fail(ErrorCode::bad_input, "a window must last more than 0 seconds");
  }
  { const OutputFile trial(options_.output); }
  claim_.emplace(options_.output);
  std::error_code error;
  if (!fs::create_directory(folder_, error)) {
    fail(ErrorCode::bad_input, "{}: {}", folder_.string(),
         error ? error.message()
               : "holds another recording; join it with `trace merge`, or remove it");
  }
  const bool delayed = options_.delay && options_.delay->count() > 0;
  open_ = delayed || options_.starts_paused;  // So that the call below is a change.
  set_open(!open_);
  if (delayed) next_change_ns_ = host_time_ns() + nanoseconds(*options_.delay);
}

Variables Parts::variables(const fs::path& library) const {
  using namespace inject;
  Variables all = library.empty() ? Variables() : injection_variables(library);
  all[recording::kRecordFolderVariable] = folder_;
  unsigned wants = kActivity;
  if (options_.calls) wants |= kCalls;
  if (options_.stacks) wants |= kStacks;
  if (options_.ledger) wants |= kMemory;
  if (options_.ledger && (options_.tensor_stacks || options_.stacks)) wants |= kTensorStacks;
  if (options_.inside) {
    wants |= kTwins;
    all[kInsideVariable] = *options_.inside;
    all[kSitesVariable] = options_.sites.value_or("");
    all[kWarmUpVariable] = options_.warm_up ? std::to_string(*options_.warm_up) : "";
  }
  all[kWantsVariable] = std::to_string(wants);
  all[kKeepLastVariable] = std::to_string(options_.keep_last ? options_.keep_last->count() : 0);
  return all;
}

void Parts::set_open(bool open) {
  if (std::exchange(open_, open) == open) return;
  const std::int64_t now = host_time_ns();
  next_change_ns_.reset();
  std::error_code ignored;
  if (open) {
    fs::remove(folder_ / inject::kPausedFile, ignored);
    windows_.push_back({.from_ns = now});
    if (options_.duration) next_change_ns_ = now + nanoseconds(*options_.duration);
  } else {
    std::ofstream(folder_ / inject::kPausedFile).flush();
    if (!windows_.empty()) windows_.back().to_ns = now;
  }
}

std::chrono::nanoseconds Parts::keep_time() {
  if (next_change_ns_ && host_time_ns() >= *next_change_ns_) set_open(!open_);
  if (!next_change_ns_) return std::chrono::nanoseconds::max();
  return std::chrono::nanoseconds(std::max<std::int64_t>(*next_change_ns_ - host_time_ns(), 0));
}

Joined Parts::join() {
  if (options_.keep_last)
    windows_ = {{.from_ns = host_time_ns() - nanoseconds(*options_.keep_last)}};
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (entry.path().extension() == ".ascope") found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());

  Joined joined;
  const auto warn = [&](const std::string& text) {
    if (std::count(joined.warnings.begin(), joined.warnings.end(), text) == 0)
      joined.warnings.push_back(text);
  };
  std::vector<fs::path> paths;
  trace::MergeOptions merging{.label_sources = false, .trusts_inputs = true};
  std::optional<std::uint64_t> first_pid;
  bool still_recording = false;
  for (const fs::path& path : found) {
    try {
      const trace::Info part = trace::Reader(path).info();
      const std::string series = series_of(path);
      const bool follows = !series.empty() && !paths.empty() && series_of(paths.back()) == series;
      merging.series.push_back(follows ? merging.series.back() : paths.size());
      paths.push_back(path);
      if (path == samples_path()) continue;
      ++joined.recordings;
      still_recording |= is_being_written(part);
      if (!first_pid) first_pid = part.origin.pid;
      merging.label_sources |= *first_pid != part.origin.pid;
      if (!series.empty()) std::for_each(part.warnings.begin(), part.warnings.end(), warn);
    } catch (const Error& error) {
      warn(error.what());  // Its process was killed while it opened it, or the disk was full.
    }
  }
  if (windows_.empty()) warn("the window never opened, so the trace holds no activity");
  // Even a window that never closed leaves out the ends of ranges that began before it.
  merging.windows = windows_;
  claim_.reset();
  trace::merge_traces(paths, options_.output, merging);
  if (still_recording) {
    warn(fmt::format(
        "a child of the command is still recording; when it ends, join {}/* with `trace merge`",
        folder_.string()));
  } else {
    discard();
  }
  return joined;
}

void Parts::discard() {
  claim_.reset();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace accelscope::launcher
