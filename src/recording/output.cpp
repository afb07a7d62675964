#include "recording/output.hpp"

#include "core/fail.hpp"
#include "core/log.hpp"

namespace accelscope::recording {
namespace {
constexpr std::uint64_t kFlowMask = 0xFFFF;
constexpr std::size_t kMostWarnings = 100;
}  // namespace

Output::Output(const SessionOptions& options) : on_run_(options.on_run) {
  if (!options.path.empty()) writer_ = std::make_unique<trace::Writer>(options.path);
  if (options.keep_last.count() > 0)
    history_ = std::make_unique<History>(options.keep_last, options.keep_bytes);
}

Output::Channel::Channel(Output& output)
    : writer_(output.writer_.get()), history_(output.history_.get()) {
  if (output.writer_) stream_.emplace(*output.writer_);
}

void Output::Channel::append(const Run& run) {
  if (stream_) stream_->append(run);
  if (history_ != nullptr) history_->add(run, {});
}

void Output::Channel::append(Run run, History::Names names) {
  if (history_ != nullptr) history_->add(run, names);
  if (!stream_) return;
  renamed_.assign(run.events.begin(), run.events.end());
  for (Event& event : renamed_) event.name = writer_->intern(names[event.name]);
  run.events = renamed_;
  stream_->append(run);
}

void Output::Channel::flush() {
  if (stream_) stream_->flush();
}

std::uint32_t Output::add_source(const trace::Source& source) {
  if (writer_) return writer_->add_source(source);
  const std::lock_guard lock(mutex_);
  sources_.push_back(source);
  return sources_.size() - 1;
}

void Output::add_clock_sync(std::uint32_t source, const trace::ClockSync& sync) {
  if (writer_) return writer_->add_clock_sync(source, sync);
  const std::lock_guard lock(mutex_);
  syncs_.emplace_back(source, sync);
}

void Output::mark_incomplete(std::string_view reason) {
  if (!writer_) {
    const std::lock_guard lock(mutex_);
    warnings_.emplace_back(reason);
    is_incomplete_ = true;
    return;
  }
  writer_->add_warning(reason);
  writer_->mark_incomplete();
}

void Output::save(const std::filesystem::path& path) {
  if (!history_) fail(ErrorCode::bad_input, "save() needs a session opened with keep_last");
  OutputFile file(path);
  trace::Writer writer(file, trace::current_origin());
  std::size_t sources_added = 0;
  std::vector<Event> events;
  std::unordered_map<std::uint32_t, std::uint32_t> indices;
  trace::Writer::Stream stream(writer);
  const History::Omissions omissions = history_->replay([&](Run run, History::Names names) {
    events.assign(run.events.begin(), run.events.end());
    for (Event& event : events) {
      if (!names.empty()) event.name = writer.intern(names[event.name]);
      if (!names.empty() || (event.name & kNumericId) != 0) continue;
      const auto [entry, added] = indices.try_emplace(event.name);
      if (added) entry->second = copy_name(event.name, writer);
      event.name = entry->second;
    }
    for (; sources_added <= run.track.source; ++sources_added) {
      std::unique_lock lock(mutex_);
      const auto source = sources_[sources_added];
      const auto syncs = syncs_;
      lock.unlock();
      writer.add_source(source);
      for (const auto& [owner, sync] : syncs) {
        if (owner == sources_added) writer.add_clock_sync(owner, sync);
      }
    }
    run.events = events;
    stream.append(run);
  });
  stream.flush();
  if (omissions.window_cut)
    writer.add_warning("keep_bytes was too small for all of the last seconds");
  if (omissions.ends != 0) {
    writer.add_warning(
        fmt::format("left out {} scopes that began before the last seconds", omissions.ends));
  }
  std::unique_lock lock(mutex_);
  for (const std::string& warning : warnings_) writer.add_warning(warning);
  if (is_incomplete_) writer.mark_incomplete();
  lock.unlock();
  writer.finish();
  file.commit();
}

void Output::add_dropped(std::uint32_t source, std::uint64_t count) {
  if (writer_) writer_->add_dropped(source, count);
}

void Output::finish() {
  if (writer_) writer_->finish();
}

void Output::warn(std::string_view text) {
  log::warn("{}", text);
  if (writer_) return writer_->add_warning(text);
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < kMostWarnings) warnings_.emplace_back(text);
}

std::uint32_t Output::intern(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = indices_.try_emplace(std::string(name), names_.size());
  if (added) {
    if (writer_) entry->second = writer_->intern(name);
    names_.emplace(entry->second, name);
  }
  return entry->second;
}

std::uint32_t Output::intern(std::string_view name, const trace::Details& details) {
  const std::lock_guard lock(mutex_);
  const std::uint32_t index = writer_ ? writer_->intern(name, details) : names_.size();
  names_.emplace(index, name);
  details_.emplace(index, details);
  return index;
}

std::uint32_t Output::copy_name(std::uint32_t index, trace::Writer& writer) const {
  const std::string text = name(index);
  const std::lock_guard lock(mutex_);
  const auto found = details_.find(index);
  return found == details_.end() ? writer.intern(text) : writer.intern(text, found->second);
}

std::string Output::name(std::uint32_t name) const {
  if ((name & kNumericId) != 0) return fmt::format("#{}", name & ~kNumericId);
  const std::lock_guard lock(mutex_);
  const auto found = names_.find(name);
  if (found == names_.end()) fail(ErrorCode::bad_input, "this session has no name {}", name);
  return found->second;
}

std::uint64_t Output::new_flow() {
  const std::uint64_t flow = ++last_flow_;
  return (flow & kFlowMask) != 0 ? flow : ++last_flow_;
}

std::uint64_t Output::flow_from(std::uint32_t low_bits) const {
  if (low_bits == 0) return 0;
  const std::uint64_t last = last_flow_;
  return last - ((last - low_bits) & kFlowMask);
}

}  // namespace accelscope::recording
