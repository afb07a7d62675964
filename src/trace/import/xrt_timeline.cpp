#include "trace/import/xrt_timeline.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {
namespace {

constexpr std::uint32_t kFrameStart = 10485760;
constexpr std::uint32_t kFrameEnd = 11534336;
constexpr std::size_t kMaxRecords = 1 << 25;
constexpr double kUsualClockMhz = 1000;

bool earlier(const TimerRecord& a, const TimerRecord& b) { return a.cycle < b.cycle; }

std::int64_t to_ns(std::uint64_t cycle, double clock_mhz) {
  const long double time = cycle * 1000.0L / clock_mhz;
  if (time > kMaxTime) {
    fail(ErrorCode::bad_input, "cycle {} is over 73 years; is the layout right?", cycle);
  }
  return std::llround(time);
}

}  // namespace

XrtTimeline::XrtTimeline(Writer& writer, const ImportOptions& options)
    : writer_(writer), options_(options) {
  if (options.clock_mhz && !(*options.clock_mhz > 0)) {
    fail(ErrorCode::bad_input, "--clock-mhz must be above 0");
  }
  meanings_[kFrameStart] =
      options.frames ? Meaning{"frame", EventKind::begin} : Meaning{"frame start"};
  meanings_[kFrameEnd] = options.frames ? Meaning{"frame", EventKind::end} : Meaning{"frame end"};
}

void XrtTimeline::add_name(const Fields& entry) {
  Meaning meaning{entry.text("name")};
  if (const std::string* start = entry.find("start")) {
    const std::string word = lowercase(trim(*start));
    const bool begins = word == "true" || word == "1";
    if (!begins && word != "false" && word != "0") entry.reject("start is neither true nor false");
    meaning.kind = begins ? EventKind::begin : EventKind::end;
  }
  meanings_[entry.whole("id", UINT32_MAX)] = std::move(meaning);
}

void XrtTimeline::add_record(const Fields& entry) {
  if (entry.values.empty()) return;
  if (entry.number > kMaxRecords) entry.reject("is past the limit of 33,554,432 records");
  pending_[entry.find("track") ? entry.whole("track") : 0].records.push_back(
      {static_cast<std::uint32_t>(entry.whole("id", UINT32_MAX)), entry.whole("cycle")});
}

void XrtTimeline::end_json(const Fields& header) {
  const auto number = [&](const char* key, std::uint64_t absent) {
    return header.find(key) ? header.whole(key) : absent;
  };
  if (const std::uint64_t major = number("header.schema_version.major", 1); major != 1) {
    header.reject(fmt::format("has schema version {}, and only 1.x is known", major));
  }
  double clock_mhz = options_.clock_mhz.value_or(kUsualClockMhz);
  if (!options_.clock_mhz && header.find("header.clock_freq_mhz")) {
    clock_mhz = static_cast<double>(header.scaled("header.clock_freq_mhz", 1'000'000)) / 1e6;
    if (clock_mhz <= 0) header.reject("clock_freq_MHz is not above 0; give --clock-mhz");
  } else if (!options_.clock_mhz && !pending_.empty()) {
    writer_.add_warning(
        fmt::format("{}: names no clock rate, so 1000 MHz is assumed", header.file));
  }
  const bool narrow =
      number("header.cycle_size", number("header.schema_version.minor", 0) == 0 ? 4 : 8) == 4;
  const bool segmented = number("header.num_buffer_segments", 1) > 1;
  simulated_ = simulated_ || header.text_or("header.simulated") == "true";
  if (pending_.empty()) writer_.add_warning(fmt::format("{}: holds no records", header.file));

  // XRT lists segments one after another, and only a step back in time shows where one ends.
  std::vector<TimerBuffer> buffers;
  for (auto& [track, buffer] : std::exchange(pending_, {})) {
    const std::vector<TimerRecord>& records = buffer.records;
    const bool fits =
        std::max_element(records.begin(), records.end(), earlier)->cycle <= UINT32_MAX;
    for (auto from = records.begin(); from != records.end();) {
      const auto to =
          segmented ? std::is_sorted_until(from, records.end(), earlier) : records.end();
      buffers.push_back({{from, to}, narrow && fits, true});
      from = to;
    }
  }
  const std::string name = std::filesystem::path(header.file).stem().string();
  if (buffers.empty()) lanes_.push_back({name, clock_mhz});
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    lanes_.push_back(
        {buffers.size() > 1 ? fmt::format("{} segment {}", name, i) : name, clock_mhz});
    add_sync(lanes_.back(), std::move(buffers[i]), header.file);
  }
}

void XrtTimeline::add_raw(std::span<const InputFile> files) {
  RawBuffers raw = read_raw_buffers(files, options_);
  for (const std::string& warning : raw.warnings) writer_.add_warning(warning);
  for (std::size_t segment = 0; segment < raw.syncs[0].size(); ++segment) {
    lanes_.push_back(
        {fmt::format("microcontroller {}", segment), options_.clock_mhz.value_or(kUsualClockMhz)});
    for (std::size_t i = 0; i < files.size(); ++i) {
      add_sync(lanes_.back(), std::move(raw.syncs[i][segment]), files[i].name);
    }
  }
}

void XrtTimeline::add_sync(Lane& lane, TimerBuffer buffer, std::string_view file) {
  std::vector<TimerRecord>& records = buffer.records;
  if (records.empty()) return;
  const std::size_t oldest = wrap_index(buffer);
  std::rotate(records.begin(), records.begin() + oldest, records.end());
  if (!buffer.narrow && !std::is_sorted(records.begin(), records.end(), earlier)) {
    writer_.add_warning(
        fmt::format("{}: its records were out of time order, and were sorted", file));
    std::stable_sort(records.begin(), records.end(), earlier);
  }

  // A buffer that was not cleared after the last sync still holds the end of it.
  const std::uint64_t mask = buffer.narrow ? UINT32_MAX : UINT64_MAX;
  std::uint64_t cycle = 0;
  bool joins = false;
  if (!lane.pieces.empty()) {
    const TimerRecord last = lane.pieces.back().back();
    const auto seen =
        std::find(records.rbegin(), records.rend(), TimerRecord{last.id, last.cycle & mask});
    joins = seen != records.rend();
    records.erase(records.begin(), seen.base());
    cycle = last.cycle;
    if (!buffer.narrow && !records.empty() && records[0].cycle < cycle) {
      fail(ErrorCode::bad_input, "{}: starts before the sync before it ends; list syncs in order",
           file);
    }
  }
  const bool overwritten = oldest != 0 && !joins;
  if (overwritten) {
    writer_.add_warning(fmt::format(
        "{}: the buffer wrapped at record {} and was put back in order; older records were "
        "overwritten",
        file, oldest));
  }
  if (overwritten || lane.pieces.empty()) lane.pieces.emplace_back();
  for (const TimerRecord& record : records) {
    cycle += (record.cycle - cycle) & mask;
    lane.pieces.back().push_back({record.id, cycle});
  }
}

// The ids are kept so that an export to XRT's format gives them back.
std::string XrtTimeline::describe() const {
  std::set<std::uint32_t> used;
  for (const Lane& lane : lanes_) {
    for (const auto& piece : lane.pieces) {
      for (const TimerRecord& record : piece) {
        if (meanings_.contains(record.id)) used.insert(record.id);
      }
    }
  }
  std::string list;
  for (const std::uint32_t id : used) {
    const Meaning& meaning = meanings_.at(id);
    list += fmt::format(R"({}{{"id":{},"name":{},"kind":"{}"}})", list.empty() ? "" : ",", id,
                        json_string(meaning.name), kind_name(meaning.kind));
  }
  return R"({"xrt_ids":[)" + list + "]}";
}

void XrtTimeline::write() {
  if (lanes_.empty()) return;
  std::map<std::string_view, std::set<EventKind>> kinds;
  for (const auto& [id, meaning] : meanings_) kinds[meaning.name].insert(meaning.kind);
  for (const auto& [name, has] : kinds) {
    if (has.contains(EventKind::begin) == has.contains(EventKind::end)) continue;
    writer_.add_warning(
        fmt::format("the names give \"{}\" only a start or an end, so it makes no scope", name));
  }
  const std::uint32_t source =
      writer_.add_source({.kind = SourceKind::imported,
                          .name = "NPU (XRT timeline)",
                          .clock = fmt::format("the NPU's timer at {} MHz", lanes_[0].clock_mhz),
                          .device_json = describe(),
                          .simulated = simulated_});
  Writer::Stream stream(writer_);
  std::vector<Event> events;
  for (std::size_t block = 0; block < lanes_.size(); ++block) {
    const Lane& lane = lanes_[block];
    writer_.label_track(source, block, lane.label);
    for (const auto& piece : lane.pieces) {
      events.clear();
      for (const TimerRecord& record : piece) {
        Event event{to_ns(record.cycle, lane.clock_mhz), 0, record.id | kNumericId};
        if (const auto found = meanings_.find(record.id); found != meanings_.end()) {
          event.name = writer_.intern(found->second.name);
          event.kind = found->second.kind;
        } else if ((record.id & kNumericId) != 0) {
          event.name = writer_.intern(fmt::format("#{}", record.id));
        }
        events.push_back(event);
      }
      stream.append({.track = {.block = block, .source = source}, .events = events, .last = true});
    }
  }
}

}  // namespace accelscope::trace
