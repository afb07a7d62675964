#include "recording/producers/samples/sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "accelscope/system.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope::recording {
namespace {

// Drivers average their sensors over about this long.
constexpr std::int64_t kSensorPeriodNs = 200'000'000;
constexpr std::int64_t kFlushPeriodNs = 500'000'000;
constexpr const char* kResident = "host, the command";

// Unknown unless the device lists one of the tree's processes: in a container it has other ids.
std::optional<std::uint64_t> held_by(const ProcessTree& tree, const DeviceInfo& device) {
  if (!device.processes) return std::nullopt;
  std::optional<std::uint64_t> bytes;
  for (const Process& process : *device.processes) {
    if (!tree.contains(process.pid)) continue;
    if (!process.memory_bytes) return std::nullopt;
    bytes = bytes.value_or(0) + *process.memory_bytes;
  }
  return bytes;
}

}  // namespace

Sampler::Sampler(const std::filesystem::path& path, ProcessTree tree)
    : writer_(path),
      tree_(std::move(tree)),
      memory_source_(writer_.add_source({trace::SourceKind::memory, "Memory", "CLOCK_MONOTONIC"})) {
}

void Sampler::add_memory(const Machine& machine, std::optional<std::uint64_t> resident,
                         std::int64_t now) {
  std::vector<Event> events;
  const auto gauge = [&](const std::string& name, std::uint64_t bytes) {
    events.push_back({now, bytes, writer_.intern(name), EventKind::gauge});
    peaks_[name] = std::max(peaks_[name], bytes);
  };
  if (resident) gauge(kResident, resident_ = *resident);
  if (machine.host.memory.used_bytes) gauge("host, all", *machine.host.memory.used_bytes);
  for (const DeviceInfo& device : machine.devices) {
    if (device.memory.used_bytes) gauge(device.id + ", all", *device.memory.used_bytes);
    if (const auto bytes = held_by(tree_, device)) gauge(device.id + ", the command", *bytes);
  }
  stream_.append({.track = {.source = memory_source_}, .events = events});
}

void Sampler::add_sensors(const Machine& machine, std::int64_t now) {
  std::vector<Event> events;
  for (const DeviceInfo& device : machine.devices) {
    const auto gauge = [&](const std::string& name, const auto& reading) {
      if (!reading) return;
      events.push_back({now, static_cast<std::uint64_t>(std::llround(*reading)),
                        writer_.intern(device.id + ", " + name), EventKind::gauge});
    };
    gauge("utilisation (%)", device.utilization_percent);
    gauge("power (W)", device.power_watts);
    gauge("temperature (°C)", device.temperature_celsius);
    gauge("clock (MHz)", device.clock_mhz);
    gauge("memory clock (MHz)", device.memory_clock_mhz);
    if (!device.throttle_reasons) continue;
    // A reason gets its gauge when it first holds, and keeps it.
    const std::vector<std::string>& holding = *device.throttle_reasons;
    std::set<std::string>& known = throttle_reasons_[device.id];
    known.insert(holding.begin(), holding.end());
    gauge("throttled (1 or 0)", std::optional<int>(!holding.empty()));
    for (const std::string& reason : known) {
      gauge("throttled by " + reason,
            std::optional(std::count(holding.begin(), holding.end(), reason)));
    }
  }
  if (events.empty()) return;
  if (!sensor_source_) {
    sensor_source_ = writer_.add_source({trace::SourceKind::sensors, "Sensors", "CLOCK_MONOTONIC"});
  }
  stream_.append({.track = {.source = *sensor_source_}, .events = events});
}

void Sampler::add_peak(std::uint64_t bytes) {
  const auto known = peaks_.find(kResident);
  if (bytes <= (known != peaks_.end() ? known->second : 0)) return;
  peaks_[kResident] = bytes;
  const std::int64_t now = host_time_ns();
  const std::uint32_t name = writer_.intern(kResident);
  const std::array<Event, 2> spike{
      {{now - 1, bytes, name, EventKind::gauge}, {now, resident_, name, EventKind::gauge}}};
  stream_.append({.track = {.source = memory_source_},
                  .events = std::span(spike).first(resident_ != 0 ? 2 : 1)});
}

void Sampler::sample() {
  const std::optional<std::uint64_t> resident = tree_.resident_bytes();
  const std::uint64_t highest = tree_.highest_bytes();
  const bool sensors = host_time_ns() - sensed_ns_ >= kSensorPeriodNs;
  const Machine machine =
      System::current().read({.details = false, .sensors = sensors, .clocks = sensors});
  const std::int64_t now = host_time_ns();
  add_memory(machine, resident, now);
  add_peak(highest);
  if (sensors) add_sensors(machine, sensed_ns_ = now);
  if (now - flushed_ns_ > kFlushPeriodNs) {
    stream_.flush();
    flushed_ns_ = now;
  }
}

void Sampler::finish() {
  stream_.flush();
  writer_.finish();
}

}  // namespace accelscope::recording
