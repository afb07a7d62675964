#pragma once

#include <vector>

#include "trace/format/writer.hpp"
#include "trace/import/record_sorter.hpp"

namespace accelscope::trace {

/// Writes one thread's sorted records. Kernels of one stream can overlap, so a scope that would not
/// nest goes to a further lane.
class ThreadLanes {
 public:
  ThreadLanes(Writer::Stream& stream, Track track) : stream_(stream), track_(track) {}

  void add(const TimedRecord& record);
  void finish();

 private:
  struct Lane {
    std::vector<Event> ends;  // Of the open scopes.
    std::vector<Event> events;
  };

  void close_until(std::size_t lane, std::int64_t time_ns);
  void emit(std::size_t lane, const Event& event);
  void write(std::size_t lane, bool last);

  Writer::Stream& stream_;
  Track track_;
  std::vector<Lane> lanes_{1};
  std::uint64_t overflowed_ = 0;
};

}  // namespace accelscope::trace
