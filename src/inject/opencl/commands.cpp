#include "inject/opencl/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace accelscope::inject::cl {
namespace {

constexpr std::size_t kMostWaiting = 1 << 18;

std::vector<Handle> handles(unsigned slot, auto... args) {
  unsigned count = 0;
  call(slot, args..., 0U, static_cast<Handle*>(nullptr), &count);
  std::vector<Handle> found(count);
  if (count != 0) call(slot, args..., count, found.data(), &count);
  return found;
}

}  // namespace

std::string device_id(Handle device) {
  unsigned index = 0;
  for (Handle platform : handles(slot::clGetPlatformIDs)) {
    for (Handle other : handles(slot::clGetDeviceIDs, platform, opencl::kAllDevices)) {
      if (other == device) return fmt::format("opencl:{}", index);
      ++index;
    }
  }
  return "opencl";  // A part of a device.
}

Commands::Commands() { process_.add(*this); }

void Commands::add_queue(Handle queue, Handle device, std::optional<Asked> asked) {
  const std::string name = info_list<std::string>(slot::clGetDeviceInfo, device, opencl::kName);
  const std::string title = fmt::format("{} {}", device_id(device), name.c_str());
  const std::lock_guard lock(mutex_);
  const auto [known, added] = devices_.try_emplace(device);
  if (added) {
    known->second.source = process_.tables.add_source(
        {trace::SourceKind::device, title, "OpenCL's profiling clock"}, "queue");
  }
  queues_[queue] = {&known->second, ++queue_count_, std::move(asked)};
}

std::optional<Commands::Asked> Commands::asked_for(Handle queue) {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  return found != queues_.end() ? found->second.asked : std::nullopt;
}

void Commands::add(Handle queue, Handle event, Record record, std::int64_t returned_ns) {
  std::unique_lock lock(mutex_);
  const auto found = queues_.find(queue);
  if (found == queues_.end() || waiting_ == kMostWaiting) {
    lock.unlock();
    call(slot::clReleaseEvent, event);
    return process_.count_dropped(1);
  }
  record.source = found->second.device->source;
  record.track = found->second.number;
  added_.push_back({event, found->second.device, record, returned_ns});
  ++waiting_;
}

void Commands::collect(Urgency urgency, std::vector<Record>& records) {
  std::unique_lock lock(mutex_);
  const std::vector<Command> added = std::exchange(added_, {});
  lock.unlock();
  for (const Command& command : added) running_[command.record.track].push_back(command);

  std::vector<Command> ended;
  std::size_t gone = 0;
  for (auto& [queue, commands] : running_) {
    // A queue that is out of order may have finished commands behind one that is not.
    bool blocked = false;
    gone += std::erase_if(commands, [&](Command& command) {
      if (blocked && urgency == Urgency::routine) return false;
      const int status = info<int>(slot::clGetEventInfo, command.event, kEventStatus);
      if (status > 0 && urgency != Urgency::last) return !(blocked = true);
      const auto time = [&](unsigned which) {
        return info<std::int64_t>(slot::clGetEventProfilingInfo, command.event, which);
      };
      const std::int64_t start = status == 0 ? time(kStartedAt) : 0;
      const std::int64_t end = start != 0 ? time(kEndedAt) : 0;
      if (start != 0 && end >= start) {
        // The device's time of queueing lies within the call, which ties its clock to the host's.
        const std::int64_t queued = time(kQueuedAt);
        const std::int64_t least = command.record.time_ns - queued;
        std::optional<std::int64_t>& offset = command.device->offset_ns;
        offset = std::clamp(offset.value_or(least), least, command.returned_ns - queued);
        command.record.time_ns = start;
        command.record.value = end - start;
        ended.push_back(command);
      } else {
        process_.count_dropped(1);
      }
      call(slot::clReleaseEvent, command.event);
      return true;
    });
  }
  std::erase_if(running_, [](const auto& entry) { return entry.second.empty(); });
  for (Command& command : ended) {
    command.record.time_ns += *command.device->offset_ns;
    records.push_back(command.record);
  }
  lock.lock();
  waiting_ -= gone;
}

bool Commands::has_work_from_before(std::int64_t time_ns) {
  return std::any_of(running_.begin(), running_.end(), [&](const auto& entry) {
    return entry.second.front().record.time_ns < time_ns;
  });
}

}  // namespace accelscope::inject::cl
