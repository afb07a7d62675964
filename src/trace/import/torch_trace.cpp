#include "trace/import/torch_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "trace/import/thread_lanes.hpp"
#include "trace/source_facts.hpp"

namespace accelscope::trace {
namespace {

constexpr std::int64_t kYear2001 = 1'000'000'000'000'000'000;
constexpr std::int64_t kHourNs = 3'600'000'000'000;
constexpr EventKind kFraction = EventKind::float_value;  // Until it is written, as a gauge.
constexpr std::size_t kMaxThreads = 1 << 18;
constexpr std::size_t kMaxProcesses = 1 << 15;
constexpr std::size_t kMaxOpenScopes = 1 << 20;
constexpr std::size_t kMaxLabelBytes = 255;

bool is_device_category(std::string_view category) {
  return category == "kernel" || category == "Kernel" || category.starts_with("gpu_");
}

// Python names a bound method by its object's address, which differs from run to run.
std::string_view without_address(std::string_view name, std::string& room) {
  const std::size_t at = name.starts_with('<') ? name.rfind(" at 0x") : name.npos;
  if (at == name.npos || name.find_first_not_of("0123456789abcdef", at + 6) != name.size() - 1 ||
      !name.ends_with('>')) {
    return name;
  }
  return room.assign(name.substr(0, at)).append(">");
}

std::uint64_t async_key(const Fields& entry) {
  const std::string_view id =
      entry.text_or("id", entry.text_or("id2.local", entry.text_or("id2.global")));
  return std::hash<std::string>()(fmt::format("{}/{}", entry.text_or("cat"), id));
}

}  // namespace

TorchTrace::Process& TorchTrace::process_of(const Fields& entry) {
  const std::string_view id = entry.text_or("pid").substr(0, kMaxLabelBytes);
  if (const auto found = processes_.find(id); found != processes_.end()) return found->second;
  if (processes_.size() == kMaxProcesses) entry.reject("is past the limit of 32,768 processes");
  return processes_.emplace(id, Process{fmt::format("process {}", id)}).first->second;
}

std::uint32_t TorchTrace::thread_of(const Fields& entry, Process& process, std::string_view id) {
  id = id.substr(0, kMaxLabelBytes);
  if (const auto found = process.threads.find(id); found != process.threads.end()) {
    return found->second;
  }
  if (threads_.size() == kMaxThreads) entry.reject("is past the limit of 262,144 threads");
  const std::uint64_t unnumbered = (std::uint64_t{1} << 32) + threads_.size();
  threads_.push_back({&process, std::string(id), parse_whole(id).value_or(unnumbered)});
  return process.threads.emplace(id, threads_.size() - 1).first->second;
}

std::uint32_t TorchTrace::scope_name(std::string_view name, bool on_device) {
  std::string room;
  name = without_address(name, room);
  const std::uint32_t index = writer_.intern(name);
  if (index >= is_host_name_.size()) is_host_name_.resize(index + 1);
  if (on_device) {
    device_names_.try_emplace(index, name.substr(0, 4000));
  } else {
    is_host_name_[index] = true;
  }
  return index;
}

void TorchTrace::add(const Fields& entry) {
  const std::string_view phase_text = entry.text_or("ph");
  const char phase = phase_text.size() == 1 ? phase_text[0] : '?';
  const auto is_one_of = [&](std::string_view phases) { return phases.find(phase) != phases.npos; };
  const std::string_view pid = entry.text_or("pid");
  const std::string_view name = entry.text_or("name");
  if (entry.values.empty()) return;
  if (pid == "Spans" || pid == "Traces" || name == "Record Window End") {
    if (phase != 'M') ++skipped_["marks of when the profiler ran"];
    return;
  }
  if (!is_one_of("MXBEiIRCbenSFTp")) {
    ++skipped_[is_one_of("stf") ? "ends of flow arrows" : "records of other kinds"];
    return;
  }
  Process& process = process_of(entry);
  // An async scope may begin on one thread and end on another.
  const bool is_async = is_one_of("benSFTp");
  const std::uint32_t thread = thread_of(entry, process, is_async ? "async" : entry.text_or("tid"));
  if (phase == 'M') {
    const std::string_view text =
        trim(entry.text_or("args.name", entry.text_or("args.labels"))).substr(0, kMaxLabelBytes);
    if (text.empty()) return;
    if (name == "process_name") process.name = text;
    if (name == "process_labels") process.label = text;
    if (name == "thread_name") threads_[thread].label = text;
    return;
  }
  TimedRecord record{
      .time_ns = entry.scaled("ts", 1000),
      .thread = thread,
      .on_device = is_device_category(entry.text_or("cat")) || process.label.starts_with("GPU "),
      .is_annotation = entry.text_or("cat").ends_with("annotation")};
  if (is_one_of("XBE")) return add_scope(entry, phase, record);
  if (phase == 'C') return add_levels(entry, record);
  if (is_one_of("bSeF")) {
    record.kind = is_one_of("bS") ? EventKind::async_begin : EventKind::async_end;
    record.value = async_key(entry);
  }
  record.name = writer_.intern(name);
  keep(record);
}

void TorchTrace::add_scope(const Fields& entry, char phase, TimedRecord record) {
  std::vector<TimedRecord>& open = threads_[record.thread].open;
  std::int64_t length = 0;
  if (phase == 'E') {
    if (open.empty()) {
      ++lost_["unbalanced scopes"];
      return;
    }
    length = record.time_ns - open.back().time_ns;
    record = open.back();
    open.pop_back();
    --open_scopes_;
  } else {
    record.kind = EventKind::begin;
    record.name = scope_name(entry.text_or("name"), record.on_device);
    if (phase == 'B') {
      if (++open_scopes_ > kMaxOpenScopes)
        entry.reject("is past the limit of 1,048,576 open scopes");
      return open.push_back(record);
    }
    length = entry.scaled("dur", 1000);
  }
  if (length < 0) {
    ++lost_["scopes that end before they begin"];
    return;
  }
  record.value = length;
  keep(record);
}

void TorchTrace::add_levels(const Fields& entry, TimedRecord record) {
  for (const auto& [key, text] : entry.values) {
    if (!key.starts_with("args.")) continue;
    const auto level = parse_scaled(text, 1);
    if (!level) {
      ++skipped_["levels that are no number in range"];
      continue;
    }
    const std::string series = key == "args.value" ? "" : ' ' + key.substr(5);
    record.name = writer_.intern(std::string(entry.text_or("name")) + series);
    const std::int64_t millionths = parse_scaled(text, kMillion).value_or(0);
    const bool whole = millionths % kMillion == 0;
    record.kind = whole ? EventKind::gauge : kFraction;
    record.value = whole ? *level : millionths;
    if (!whole) fractional_levels_.insert(record.name);
    keep(record);
  }
}

void TorchTrace::keep(const TimedRecord& record) {
  if (record.time_ns != 0) {
    earliest_ns_ = std::min(earliest_ns_, record.time_ns);
    latest_ns_ = std::max(latest_ns_, record.end_ns());
  }
  sorter_.add(record);
}

// CUPTI gives 0 for a time that it could not take. In a trace that starts at 0 it is a real time.
bool TorchTrace::zero_means_no_time() const {
  return earliest_ns_ != INT64_MAX && earliest_ns_ > kHourNs &&
         earliest_ns_ / 10 > latest_ns_ - earliest_ns_;
}

Track TorchTrace::start_track(const Thread& thread, const Fields& header, bool of_fractions) {
  Process& process = *thread.process;
  auto& source = of_fractions ? process.source_of_fractions : process.source;
  if (!source) {
    std::string name = process.label.empty() ? process.name : process.name + ' ' + process.label;
    if (const std::string* rank = header.find("distributedinfo.rank")) {
      name = fmt::format("rank {} {}", *rank, name);
    }
    source =
        writer_.add_source({.kind = SourceKind::imported,
                            .name = of_fractions ? name + ", levels stored in millionths" : name,
                            .clock = "the profiler's own",
                            .device_json = std::string(of_fractions ? kMillionthsJson : ""),
                            .simulated = name.find("(simulated)") != name.npos});
  }
  writer_.label_track(*source, thread.block, thread.label);
  return {.block = thread.block, .source = *source};
}

void TorchTrace::write(const JsonRest& rest) {
  const Fields& header = rest.values;
  const std::int64_t base_ns =
      header.find("basetimenanoseconds") ? header.scaled("basetimenanoseconds", 1) : 0;
  const bool drops_zeros = zero_means_no_time();
  Writer::Stream stream(writer_);
  std::array<std::optional<ThreadLanes>, 2> lanes;  // The second holds fractions.
  std::optional<std::uint32_t> thread;
  const auto finish_thread = [&] {
    for (auto& one : lanes) {
      if (one) one->finish();
      one.reset();
    }
  };
  sorter_.drain([&](TimedRecord record) {
    if (drops_zeros && record.time_ns == 0) {
      ++lost_["records whose timestamp is 0"];
      return;
    }
    if (std::exchange(thread, record.thread) != record.thread) finish_thread();
    const bool fractional = record.kind == kFraction || (record.kind == EventKind::gauge &&
                                                         fractional_levels_.contains(record.name));
    if (fractional && std::exchange(record.kind, EventKind::gauge) != kFraction) {
      constexpr std::int64_t kMost = INT64_MAX / kMillion;
      record.value = std::clamp(static_cast<std::int64_t>(record.value), -kMost, kMost) * kMillion;
    }
    std::optional<ThreadLanes>& own = lanes[fractional ? 1 : 0];
    if (!own) own.emplace(stream, start_track(threads_[record.thread], header, fractional));
    // A kernel often has the name of the operator that launched it, and must not share its row.
    if (record.on_device && record.kind == EventKind::begin && is_host_name_[record.name]) {
      record.name = writer_.intern(device_names_.at(record.name) + " (device)");
    }
    record.time_ns += base_ns;
    own->add(record);
  });
  finish_thread();
  if (!thread) writer_.add_warning(fmt::format("{}: holds no records", header.file));
  report_left_out(rest);
  // The times are dates, which is what lets `merge` put them beside ours.
  if (const std::int64_t date = base_ns + latest_ns_; date > kYear2001) {
    const std::string host(header.text_or("host_name").substr(0, kMaxLabelBytes));
    writer_.set_origin({.host = host, .realtime_ns = kYear2001, .monotonic_ns = kYear2001});
  }
}

void TorchTrace::report_left_out(const JsonRest& rest) {
  const auto warn = [&](std::uint64_t count, std::string_view what) {
    writer_.add_warning(
        fmt::format("{}: left out {} {}", rest.values.file, format_count(count), what));
  };
  if (open_scopes_ != 0) lost_["unbalanced scopes"] += open_scopes_;
  std::uint64_t dropped = rest.broken_records;
  if (dropped != 0) {
    warn(dropped, fmt::format("of its records as not valid JSON, at line {}{}",
                              fmt::join(rest.broken_lines, ", line "),
                              dropped > rest.broken_lines.size() ? " and later" : ""));
  }
  for (const auto& [what, count] : lost_) {
    warn(count, what);
    dropped += count;
  }
  for (const auto& [what, count] : skipped_) warn(count, what);
  if (dropped == 0) return;
  const auto known = std::find_if(processes_.begin(), processes_.end(), [](const auto& entry) {
    return entry.second.source.has_value();
  });
  writer_.add_dropped(
      known != processes_.end()
          ? *known->second.source
          : writer_.add_source({SourceKind::imported, std::string(rest.values.file)}),
      dropped);
}

}  // namespace accelscope::trace
