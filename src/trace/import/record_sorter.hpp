#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

#include "accelscope/events.hpp"

namespace accelscope::trace {

/// A whole scope, whose kind is `begin` and whose value is its length, or any other event.
struct TimedRecord {
  std::int64_t time_ns = 0;
  std::uint64_t value = 0;
  std::uint32_t thread = 0;
  std::uint32_t name = 0;
  EventKind kind = EventKind::instant;
  bool on_device = false;
  bool is_annotation = false;

  [[nodiscard]] std::int64_t end_ns() const {
    return time_ns + (kind == EventKind::begin ? static_cast<std::int64_t>(value) : 0);
  }
};

/// Sorts any number of records in bounded memory, by way of a temporary file. The order is by
/// thread, then by time, then the longest first, then annotations, and else as they were added.
class RecordSorter {
 public:
  explicit RecordSorter(std::size_t most_in_memory = 1 << 20) : most_in_memory_(most_in_memory) {}

  void add(const TimedRecord& record);
  void drain(const std::function<void(const TimedRecord&)>& visit);

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void spill();
  void merge(const std::function<void(const TimedRecord&)>& visit);

  std::size_t most_in_memory_;
  std::vector<TimedRecord> records_;
  std::unique_ptr<std::FILE, CloseFile> file_;
  std::uint64_t spilled_ = 0;
};

}  // namespace accelscope::trace
