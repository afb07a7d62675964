#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/format/writer.hpp"
#include "trace/import/json_records.hpp"
#include "trace/import/record_sorter.hpp"

namespace accelscope::trace {

/// Gathers the Chrome JSON that torch.profiler writes. Each process or GPU becomes a source, and
/// each thread or stream a track.
class TorchTrace {
 public:
  explicit TorchTrace(Writer& writer) : writer_(writer) {}

  void add(const Fields& entry);
  void write(const JsonRest& rest);

 private:
  struct Process {
    std::string name;
    std::string label;
    std::map<std::string, std::uint32_t, std::less<>> threads;
    std::optional<std::uint32_t> source;
    std::optional<std::uint32_t> source_of_fractions;
  };
  struct Thread {
    Process* process = nullptr;
    std::string label;
    std::uint64_t block = 0;
    std::vector<TimedRecord> open;
  };

  [[nodiscard]] Process& process_of(const Fields& entry);
  [[nodiscard]] std::uint32_t thread_of(const Fields& entry, Process& process, std::string_view id);
  [[nodiscard]] std::uint32_t scope_name(std::string_view name, bool on_device);
  void add_scope(const Fields& entry, char phase, TimedRecord record);
  void add_levels(const Fields& entry, TimedRecord record);
  void keep(const TimedRecord& record);
  [[nodiscard]] bool zero_means_no_time() const;
  [[nodiscard]] Track start_track(const Thread& thread, const Fields& header, bool of_fractions);
  void report_left_out(const JsonRest& rest);

  Writer& writer_;
  RecordSorter sorter_;
  std::map<std::string, Process, std::less<>> processes_;
  std::deque<Thread> threads_;
  std::vector<bool> is_host_name_;
  std::unordered_map<std::uint32_t, std::string> device_names_;
  std::set<std::uint32_t> fractional_levels_;
  std::size_t open_scopes_ = 0;
  std::int64_t earliest_ns_ = INT64_MAX;  // Zero aside.
  std::int64_t latest_ns_ = 0;
  /// Counts, by what they are. `lost_` were the program's events, and `skipped_` were not.
  std::map<std::string_view, std::uint64_t> lost_;
  std::map<std::string_view, std::uint64_t> skipped_;
};

}  // namespace accelscope::trace
