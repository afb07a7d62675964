#include "inject/part.hpp"

#include <fmt/core.h>

#include <utility>

namespace accelscope::inject {
namespace {

// Short enough that the writer never splits a run, which could part an event from its amount.
constexpr std::size_t kLongestRun = 1024;

}  // namespace

bool Part::open() {
  if (!std::exchange(tried_, true)) {
    try {
      stream_.emplace(writer_.emplace(path_));
    } catch (const Error&) {
      return false;  // The recording has ended, or its disk is full: whoever joins it can tell.
    }
  }
  return stream_.has_value();
}

std::uint32_t Part::source_for(std::uint16_t source) {
  if (source >= sources_.size()) sources_.resize(source + 1);
  if (sources_[source] == 0)
    sources_[source] = writer_->add_source(tables_.source_at(source).source) + 1;
  return sources_[source] - 1;
}

std::uint32_t Part::name_for(std::uint32_t label) {
  if (label >= names_.size()) names_.resize(label + 1);
  if (names_[label] == 0) {
    auto [text, details] = tables_.label_at(label);
    for (const std::string& frame : tables_.stacks.frames(std::exchange(details.stack, 0))) {
      details.stack = writer_->add_frame(details.stack, frame);
    }
    names_[label] = writer_->intern(*text, details) + 1;
  }
  return names_[label] - 1;
}

void Part::add(const Record& record) {
  if (!open()) return;
  const Track track{record.launch, record.track, source_for(record.source)};
  if ((track.block != run_.track.block || track.source != run_.track.source || events_.empty()) &&
      labelled_tracks_.emplace(record.source, record.track).second) {
    if (const char* noun = tables_.source_at(record.source).track_noun) {
      writer_->label_track(track.source, track.block, fmt::format("{} {}", noun, track.block));
    }
  }
  if (!events_.empty() &&
      (track != run_.track || record.flow != run_.flow || record.time_ns < events_.back().time_ns ||
       events_.size() >= kLongestRun)) {
    end_run();
  }
  run_.track = track;
  run_.flow = record.flow;
  events_.push_back({record.time_ns, record.value, name_for(record.label), record.kind});
  if (record.has_amount) {
    events_.push_back({record.time_ns, record.amount, events_.back().name, EventKind::amount});
  }
}

void Part::end_run() {
  run_.events = events_;
  if (!events_.empty()) stream_->append(run_);
  events_.clear();
}

void Part::add_dropped(std::uint64_t count) {
  if (count != 0 && open()) writer_->add_dropped(source_for(Tables::kHostSource), count);
}

void Part::add_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (open()) writer_->add_warning(warning);
  }
}

void Part::flush() {
  if (!stream_) return;
  end_run();
  stream_->flush();
}

void Part::finish() {
  if (!stream_) return;
  flush();
  stream_.reset();
  try {
    writer_->finish();
  } catch (const Error&) {
    return;  // The file has no end block, which tells its reader.
  }
}

}  // namespace accelscope::inject
