#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "accelscope/machine.hpp"
#include "recording/producers/samples/process_tree.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::recording {

/// Writes the memory and sensors of every device, and the memory of one process tree, to a trace as
/// gauges. A figure that is unknown gets no gauge.
class Sampler {
 public:
  Sampler(const std::filesystem::path& path, ProcessTree tree);

  void sample();
  /// Tells of a resident set that one of the processes has had, perhaps between two samples.
  void add_peak(std::uint64_t bytes);
  /// Throws if the trace could not be written.
  void finish();

  /// The highest sample of each memory gauge, by its name.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& peaks() const { return peaks_; }

 private:
  void add_memory(const Machine& machine, std::optional<std::uint64_t> resident, std::int64_t now);
  void add_sensors(const Machine& machine, std::int64_t now);

  trace::Writer writer_;
  trace::Writer::Stream stream_{writer_};
  ProcessTree tree_;
  std::uint32_t memory_source_;
  std::optional<std::uint32_t> sensor_source_;
  std::uint64_t resident_ = 0;  // The latest that was known.
  std::int64_t sensed_ns_ = 0;
  std::int64_t flushed_ns_ = 0;
  std::map<std::string, std::uint64_t> peaks_;
  std::map<std::string, std::set<std::string>> throttle_reasons_;  // By device.
};

}  // namespace accelscope::recording
