#pragma once

#include <deque>
#include <map>

#include "inject/opencl/dispatch.hpp"
#include "inject/process.hpp"

namespace accelscope::inject::cl {

/// The commands of a process that are on their way, and the queues that they are in. Thread-safe.
class Commands final : public Producer {
 public:
  /// How the program asked for a queue, to which we added profiling.
  struct Asked {
    std::vector<std::uint64_t> properties;
  };

  Commands();

  void add_queue(Handle queue, Handle device, std::optional<Asked> asked);
  [[nodiscard]] std::optional<Asked> asked_for(Handle queue);

  /// Takes over a reference to `event`. `record` has the label, and the time before the call.
  void add(Handle queue, Handle event, Record record, std::int64_t returned_ns);

  void collect(Urgency urgency, std::vector<Record>& records) override;
  bool has_work_from_before(std::int64_t time_ns) override;

 private:
  struct Device {
    std::uint16_t source = 0;
    std::optional<std::int64_t> offset_ns;  // Only the writing thread uses it.
  };
  struct Queue {
    Device* device = nullptr;
    std::uint64_t number = 0;
    std::optional<Asked> asked;
  };
  struct Command {
    Handle event;
    Device* device;
    Record record;
    std::int64_t returned_ns;
  };

  Process& process_ = Process::get();
  std::mutex mutex_;
  std::map<Handle, Device> devices_;
  std::unordered_map<Handle, Queue> queues_;
  std::uint64_t queue_count_ = 0;
  std::vector<Command> added_;
  std::size_t waiting_ = 0;
  std::map<std::uint64_t, std::deque<Command>> running_;  // By queue. The writing thread's own.
};

}  // namespace accelscope::inject::cl
