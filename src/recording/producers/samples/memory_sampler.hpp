#pragma once

#include <map>
#include <string>

#include "trace/format/writer.hpp"

namespace accelscope::recording {

/// Writes the memory of every device, and of one process tree, to a trace as gauges.
/// A figure that is unknown gets no gauge.
class MemorySampler {
 public:
  explicit MemorySampler(trace::Writer& writer);

  void sample(std::uint64_t root_pid);
  void flush() { stream_.flush(); }

  /// The highest sample of each gauge, by its name.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& peaks() const { return peaks_; }

 private:
  trace::Writer& writer_;
  trace::Writer::Stream stream_;
  std::uint32_t source_;
  std::map<std::string, std::uint64_t> peaks_;
};

}  // namespace accelscope::recording
