#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "accelscope/events.hpp"
#include "accelscope/trace.hpp"
#include "core/output_file.hpp"

namespace accelscope::trace {

/// One moment on a source's clock and on the host's CLOCK_MONOTONIC. Readers interpolate between
/// them. A source with none is on the host clock already.
struct ClockSync {
  std::int64_t source_ns = 0;
  std::int64_t host_ns = 0;
  std::int64_t error_ns = 0;
};

/// This process, now.
[[nodiscard]] Origin current_origin();

/// Writes a trace as it is recorded. Thread-safe. After a write fails, runs are counted as
/// dropped and `finish` throws; nothing else throws or blocks for it.
class Writer {
 public:
  /// Throws `bad_input` if the path cannot be written, or has another writer.
  explicit Writer(const std::filesystem::path& path);
  /// For a trace made from others. Commit `output` after `finish`.
  Writer(OutputFile& output, const Origin& origin);
  ~Writer();

  std::uint32_t add_source(const Source& source);
  void add_clock_sync(std::uint32_t source, const ClockSync& sync);

  /// The same text always gives the same index.
  std::uint32_t intern(std::string_view name);
  /// The same text with the same details does too.
  std::uint32_t intern(std::string_view name, const Details& details);
  /// The stack that has this frame inside `caller`, which is 0 for the outermost.
  std::uint32_t add_frame(std::uint32_t caller, std::string_view text);

  /// Lost events that belong to no known track.
  void add_dropped(std::uint32_t source, std::uint64_t count);

  /// Something that a reader of this trace should be told.
  void add_warning(std::string_view text);

  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Replaces the origin that the trace began with.
  void set_origin(const Origin& origin);

  /// Names a host thread or an imported track.
  void label_track(std::uint32_t source, std::uint64_t block, std::string_view label);

  /// Says that an input of this trace was cut short or, at these host times, damaged.
  void mark_incomplete(std::span<const TimeRange> lost_times = {});

  /// Marks the trace as complete. Flush every stream first.
  void finish();

  [[nodiscard]] std::uint64_t bytes_written() const;
  [[nodiscard]] std::uint64_t events_written() const;
  /// Events given to a stream that a failed write kept out of the file.
  [[nodiscard]] std::uint64_t events_lost() const;
  [[nodiscard]] std::uint64_t events_lost(std::uint32_t source) const;

  /// One thread's encoder. All runs of a track go through the same stream.
  class Stream {
   public:
    explicit Stream(Writer& writer);
    ~Stream();
    /// Compresses and writes a block when enough has gathered.
    void append(const Run& run);
    /// Adds another trace's block, of a source that is no kernel source. `name_for` gives this
    /// trace's index for one of that trace.
    void append(const StoredBlock& block, std::uint32_t source, std::uint64_t flow_shift,
                const std::function<std::uint32_t(std::uint32_t)>& name_for);
    void flush();
    /// Tells readers that runs are missing here, so that no scope is paired across.
    void mark_gap();

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace accelscope::trace
