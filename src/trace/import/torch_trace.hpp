#pragma once

#include <map>
#include <string>
#include <vector>

#include "trace/format/writer.hpp"
#include "trace/import/fields.hpp"

namespace accelscope::trace {

/// Gathers the Chrome JSON that torch.profiler writes. Each process or GPU becomes a source, and
/// each thread or stream a track.
class TorchTrace {
 public:
  explicit TorchTrace(Writer& writer) : writer_(writer) {}

  void add(const Fields& entry);
  /// `header` holds the file's other values.
  void write(const Fields& header);

 private:
  struct Span {
    std::int64_t start_ns = 0;
    std::int64_t end_ns = 0;
    std::uint32_t name = 0;
  };
  struct Thread {
    std::string label;
    std::vector<Span> spans;
    std::vector<Span> open;
    std::vector<Event> marks;
  };
  struct Process {
    std::string name;
    std::string label;
    std::map<std::string, Thread> threads;
  };

  static std::vector<std::vector<Event>> to_lanes(Thread& thread);
  void write(Process& process, const std::string& name, std::int64_t base_ns);

  Writer& writer_;
  std::map<std::string, Process> processes_;
  std::int64_t latest_ns_ = 0;
  std::uint64_t unbalanced_ = 0;
};

}  // namespace accelscope::trace
