#include <fmt/chrono.h>

#include <map>
#include <set>

#include "core/fail.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/pairer.hpp"
#include "trace/analysis/selection.hpp"
#include "trace/export/canvas.hpp"
#include "trace/format/format.hpp"
#include "trace/import/json_records.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxRecords = 8'000'000;

struct Record {
  std::int64_t time_ns = 0;
  std::uint32_t name = 0;
  std::uint32_t track = 0;
  EventKind kind = EventKind::instant;
};

/// XRT's records hold only an id. An imported name gets its old id back, and any other a new one.
class Ids {
 public:
  Ids(const Reader& reader, const std::vector<Record>& records) : reader_(reader) {
    for (const Source& source : reader.info().sources) {
      if (!source.device_json.starts_with(R"({"xrt_ids")")) continue;
      JsonWindow text(source.device_json, nullptr);
      read_json_records(text, source.name, [&](const Fields& entry) {
        const std::uint32_t id = entry.whole("id", UINT32_MAX);
        if (taken_.insert(id).second)
          old_.try_emplace({entry.text("name"), entry.text("kind")}, id);
      });
    }
    for (const Record& record : records) {
      if (const auto id = own_id(record)) taken_.insert(*id);
    }
  }

  std::uint32_t of(const Record& record) {
    const auto [entry, added] = given_.try_emplace({record.name, record.kind});
    if (!added) return entry->second;
    if (const auto id = own_id(record)) return entry->second = *id;
    const std::string name = reader_.name(record.name);
    const auto old = old_.find({name, std::string(kind_name(record.kind))});
    while (old == old_.end() && taken_.contains(next_)) ++next_;
    entry->second = old != old_.end() ? old->second : next_++;
    const char* start = record.kind == EventKind::begin ? R"(, "start": true)"
                        : record.kind == EventKind::end ? R"(, "start": false)"
                                                        : "";
    names += fmt::format("{}\n    {{\"id\": {}, \"name\": {}{}}}", names.empty() ? "" : ",",
                         entry->second, json_string(name), start);
    return entry->second;
  }

  std::string names;  ///< The entries of a dpu_timestamp_info.json.

 private:
  [[nodiscard]] std::optional<std::uint32_t> own_id(const Record& record) const {
    if (record.kind != EventKind::instant) return std::nullopt;
    const std::string name = reader_.name(record.name);
    const auto id = name.starts_with('#') ? parse_whole(name.substr(1)) : std::nullopt;
    return id && *id <= UINT32_MAX ? std::optional<std::uint32_t>(*id) : std::nullopt;
  }

  const Reader& reader_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> old_;
  std::map<std::pair<std::uint32_t, EventKind>, std::uint32_t> given_;
  std::set<std::uint32_t> taken_;
  std::uint32_t next_ = 1;
};

}  // namespace

void write_xrt_json(Reader& reader, const ExportOptions& options, OutputBuffer& output) {
  Launches launches(reader);
  Selection selection(reader, options.filter, launches);
  std::vector<Record> records;
  // The format cannot show a loss, so a track goes on under a new number after one.
  FlatMap<Track, std::pair<std::uint32_t, std::uint32_t>> tracks;
  std::map<std::uint32_t, std::uint32_t> gaps;
  std::uint32_t track_count = 0;
  while (const Batch* batch = reader.next()) {
    const std::uint32_t era = gaps[batch->stream] += batch->after_gap ? 1 : 0;
    for (const Run& run : batch->runs) {
      if (is_of_ledger(reader.info(), run) || !selection.has(run.track)) continue;
      Track place = run.track;
      if (reader.info().sources[place.source].kind == SourceKind::device) place.launch = 0;
      auto& [track, track_era] = tracks[place];
      if (std::exchange(track_era, era) != era || run.dropped != 0) track = 0;
      for (const Event& event : run.events) {
        const bool span = event.kind == EventKind::span;
        if ((has_value(event.kind) && !span) || !selection.has(event)) continue;
        if (track == 0) track = ++track_count;
        const std::uint32_t name = reader.plain_name(event.name);
        records.push_back({event.time_ns, name, track - 1, span ? EventKind::begin : event.kind});
        if (span) records.push_back({end_of(event), name, track - 1, EventKind::end});
      }
      if (run.last) tracks.erase(run.track);
    }
    if (records.size() > kMaxRecords) {
      fail(ErrorCode::unavailable,
           "XRT's format is written for at most {} events; choose fewer with --launch, --block, "
           "--scope or --to",
           kMaxRecords);
    }
    report_progress(options.progress, *batch, reader.info());
  }
  selection.check_all_found();
  std::stable_sort(records.begin(), records.end(),
                   [](const Record& a, const Record& b) { return a.time_ns < b.time_ns; });

  const std::time_t now = std::time(nullptr);
  output.text() += fmt::format(R"({{
  "header": {{
    "date": "{:%Y-%m-%d %H:%M:%S}",
    "time_created": {},
    "schema_version": {{"major": 1, "minor": 1, "patch": 0}},
    "device": "Client",
    "clock_freq_MHz": 1000,
    "id_size": 4,
    "cycle_size": 8,
    "buffer_size": {},
    "simulated": {}
  }},
  "record_timer_ts": [)",
                               fmt::gmtime(now), now * 1000, 12 * (records.size() + 1),
                               is_simulated(reader.info()));
  Ids ids(reader, records);
  const std::int64_t origin = records.empty() ? 0 : std::min<std::int64_t>(records[0].time_ns, 0);
  const char* separator = "";
  for (const Record& record : records) {
    output.text() +=
        fmt::format("{}\n    {{\"id\": {}, \"cycle\": {}{}}}", std::exchange(separator, ","),
                    ids.of(record), record.time_ns - origin,
                    track_count > 1 ? fmt::format(", \"track\": {}", record.track) : "");
  }
  output.text() += "\n  ],\n  \"events\": [" + ids.names + "\n  ]\n}\n";
}

}  // namespace accelscope::trace
