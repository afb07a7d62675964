#pragma once

#include <atomic>
#include <exception>
#include <span>
#include <vector>

#include "recording/output.hpp"
#include "recording/producers/kernel/cycle_clock.hpp"
#include "recording/producers/kernel/name_table.hpp"
#include "recording/producers/kernel/pool_shape.hpp"

namespace accelscope::recording {

/// How far a log has been read.
struct LogPlace {
  u32 chunk_number = 0;  ///< Counts the log's chunks.
  u32 word = 0;
  bool in_segment = false;
  bool is_reopened = false;
  bool has_events = false;  ///< The track has given a run.
  Run run;                  ///< The segment's, without events.
  u32 list = 0;
  const std::vector<u32>* names = nullptr;  ///< In place of that list, where the host knows them.
  Anchor start;                             ///< The segment's, and after it the closing's.
  std::int64_t latest_ns = 0;
  /// Events of a segment that had not closed. They wait for its closing, which times them better.
  std::vector<u64> held;
};

/// How the clocks of a target are read.
struct Clocks {
  CycleClock cycles;
  std::int64_t timer_less_host_ns = 0;
  bool counts_replays = false;
};

/// Decodes chunks into runs, and gives those to the output and the callback. It calls no driver.
class LogReader {
 public:
  LogReader(Output& output, u32 source, Clocks clocks, const protocol::Texts& texts);

  /// Reads what has arrived of a log's chunk, and returns whether that is all that it will hold.
  /// Without `is_urgent`, a segment that is still open is held until the next call.
  bool read(LogPlace& log, std::span<const u64> chunk, bool is_urgent);
  void release_held(LogPlace& log);
  void flush();

  [[nodiscard]] SessionStats stats() const;
  /// The dropped events that runs have told of.
  [[nodiscard]] u64 tracked_drops() const { return tracked_drops_; }
  /// What the callback or the output threw first.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }

 private:
  [[nodiscard]] Anchor anchor_from(u64 record, u64 timer) const;
  void open(LogPlace& log, const u64* words);
  void follow(LogPlace& log, u64 word);
  void start_segment(LogPlace& log, u64 launch, u64 block, u32 thread);
  void note_setback(LogPlace& log, u64 record, u64 setback);
  void deliver(LogPlace& log, std::span<const u64> records, const SegmentClock& clock,
               bool is_last);
  std::size_t decode(const LogPlace& log, std::span<const u64> records, const SegmentClock& clock);
  void deliver_stall(LogPlace& log, std::int64_t length_ns, std::int64_t end_ns);
  void give(const Run& run);

  Output& output_;
  u32 source_;
  Clocks clocks_;
  std::int64_t timer_now_ns_ = 0;
  NameTable names_;
  Output::Channel channel_;
  std::vector<Event> events_;
  std::exception_ptr failure_;
  // Other threads only read these.
  std::atomic<u64> received_ = 0;
  std::atomic<u64> tracked_drops_ = 0;
  std::atomic<u64> refused_ = 0;  // The callback threw on these.
  std::atomic<u64> stalls_ = 0;
  std::atomic<u64> stall_ns_ = 0;
};

}  // namespace accelscope::recording
