#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "accelscope/session.hpp"
#include "recording/history.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::recording {

/// What all of a session's threads share: the file or the history, the names and the flows.
class Output {
 public:
  explicit Output(const SessionOptions& options);

  /// One thread's way to the file or the history.
  class Channel {
   public:
    explicit Channel(Output& output);
    void append(const Run& run);
    /// For a run whose events index `names`, and not those of `intern`.
    void append(Run run, History::Names names);
    void flush();

   private:
    trace::Writer* writer_;
    History* history_;
    std::vector<Event> renamed_;
    std::optional<trace::Writer::Stream> stream_;
  };

  [[nodiscard]] bool keeps_events() const { return writer_ || history_; }
  [[nodiscard]] const std::function<void(const Run&)>& on_run() const { return on_run_; }

  std::uint32_t add_source(const trace::Source& source);
  void add_clock_sync(std::uint32_t source, const trace::ClockSync& sync);
  /// Lost events that belong to no known track.
  void add_dropped(std::uint32_t source, std::uint64_t count);
  void warn(std::string_view text);
  /// Says in the file that events are missing, and why.
  void mark_incomplete(std::string_view reason);

  std::uint32_t intern(std::string_view name);
  /// Each call gives a new name, unless the file has that text with those details.
  std::uint32_t intern(std::string_view name, const trace::Details& details);
  [[nodiscard]] std::string name(std::uint32_t name) const;

  /// A handle has room for the low 16 bits of a flow id, which are never all zero.
  std::uint64_t new_flow();
  [[nodiscard]] std::uint64_t flow_from(std::uint32_t low_bits) const;

  /// Writes the history.
  void save(const std::filesystem::path& path);
  /// Ends the file. Flush every channel first.
  void finish();
  [[nodiscard]] std::uint64_t file_bytes() const { return writer_ ? writer_->bytes_written() : 0; }
  /// What a failed write kept out of the file.
  [[nodiscard]] std::uint64_t events_lost() const { return writer_ ? writer_->events_lost() : 0; }
  [[nodiscard]] std::uint64_t events_lost(std::uint32_t source) const {
    return writer_ ? writer_->events_lost(source) : 0;
  }

 private:
  std::uint32_t copy_name(std::uint32_t index, trace::Writer& writer) const;

  std::unique_ptr<trace::Writer> writer_;
  std::unique_ptr<History> history_;
  std::function<void(const Run&)> on_run_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> indices_;
  std::unordered_map<std::uint32_t, std::string> names_;
  std::unordered_map<std::uint32_t, trace::Details> details_;
  std::vector<trace::Source> sources_;
  std::vector<std::pair<std::uint32_t, trace::ClockSync>> syncs_;
  std::vector<std::string> warnings_;
  bool is_incomplete_ = false;
  std::atomic<std::uint64_t> last_flow_ = 0;
};

}  // namespace accelscope::recording
