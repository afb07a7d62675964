#include <set>
#include <thread>

#include "backends/intel/ze_probe.hpp"
#include "core/fields.hpp"

namespace accelscope::intel {
namespace {

constexpr int kMaxAttempts = 8;

using Handles = Reading<std::vector<ze::Handle>>;

// Sysman has only running totals, so a rate takes two looks.
class Rate {
 public:
  using Call = ze::Result (*)(ze::Handle, ze::Counter*);

  Rate(const char* name, Call call, Handles handles)
      : name_(name), call_(call), handles_(std::move(handles)), first_(look()) {}

  [[nodiscard]] bool started() const { return bool(first_); }

  /// The sum of the handles' rates.
  [[nodiscard]] Reading<double> finish(double factor) const {
    const auto last = first_ ? look() : first_;
    if (!last) return last.unknown();
    double sum = 0;
    for (std::size_t i = 0; i < last->size(); ++i) {
      const ze::Counter &then = (*first_)[i], &now = (*last)[i];
      if (now.timestamp <= then.timestamp || now.value < then.value) {
        return Unknown{Reason::invalid, std::string(name_) + " did not advance"};
      }
      sum += static_cast<double>(now.value - then.value) /
             static_cast<double>(now.timestamp - then.timestamp);
    }
    return {factor * sum, Source::derived};
  }

 private:
  [[nodiscard]] Reading<std::vector<ze::Counter>> look() const {
    if (!handles_) return handles_.unknown();
    std::vector<ze::Counter> counters;
    for (ze::Handle handle : *handles_) {
      if (const auto result = call_(handle, &counters.emplace_back()))
        return explain(name_, result);
    }
    return counters;
  }

  const char* name_;
  Call call_;
  Handles handles_;
  Reading<std::vector<ze::Counter>> first_;
};

// The handle for the whole device, or else the first for each tile. The list is in no stated order.
// `describe(handle, properties)` tells whether one is of the right kind.
template <class Properties, class Call, class Describe>
Handles covering(const char* name, Call call, ze::Handle sysman, Describe describe) {
  auto handles = enumerate<ze::Handle>(name, call, sysman);
  if (!handles) return handles;
  std::set<std::uint32_t> tiles;
  std::vector<ze::Handle> parts;
  for (ze::Handle handle : *handles) {
    Properties about{};
    if (!describe(handle, about)) continue;
    if (about.onSubdevice == 0) return std::vector{handle};
    if (tiles.insert(about.subdeviceId).second) parts.push_back(handle);
  }
  if (parts.empty()) return unsupported(std::string(name) + " lists none for the device");
  return parts;
}

}  // namespace

Handles power_domains(const ze::Library& api, ze::Handle sysman) {
  return covering<ze::PowerProperties>("zesDeviceEnumPowerDomains", api.zesDeviceEnumPowerDomains,
                                       sysman, [&](ze::Handle domain, auto& about) {
                                         api.zesPowerGetProperties(domain, &about);
                                         return true;
                                       });
}

void read_sensors(const ze::Library& api, ze::Handle sysman, DeviceInfo& info) {
  const Handles engines = covering<ze::EngineProperties>(
      "zesDeviceEnumEngineGroups", api.zesDeviceEnumEngineGroups, sysman,
      [&](ze::Handle engine, auto& about) {
        return api.zesEngineGetProperties(engine, &about) == ze::kSuccess &&
               about.type == ze::kAllEngines;
      });
  const Rate energy("zesPowerGetEnergyCounter", api.zesPowerGetEnergyCounter,
                    power_domains(api, sysman));
  const Rate busy("zesEngineGetActivity", api.zesEngineGetActivity, engines);
  if (energy.started() || busy.started()) std::this_thread::sleep_for(kSamplingTime);
  info.power_watts = energy.finish(1);
  info.utilization_percent = busy.finish(engines ? 100.0 / engines->size() : 0);

  const auto sensors = enumerate<ze::Handle>("zesDeviceEnumTemperatureSensors",
                                             api.zesDeviceEnumTemperatureSensors, sysman);
  Reading<double>& hottest = info.temperature_celsius;
  if (!sensors) hottest = sensors.unknown();
  for (ze::Handle sensor : sensors.value_or({})) {
    double celsius = 0;
    if (const auto result = api.zesTemperatureGetState(sensor, &celsius)) {
      fill_gap(hottest, Reading<double>(explain("zesTemperatureGetState", result)));
    } else {
      hottest = std::max(celsius, hottest.value_or(celsius));
    }
  }
}

Reading<std::vector<Process>> read_processes(const ze::Library& api, ze::Handle sysman,
                                             ProcessTable& table) {
  Reading<std::vector<ze::ProcessState>> states;
  // A list that grew between the two calls is refused with an "invalid size".
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    states = enumerate<ze::ProcessState>("zesDeviceProcessesGetState",
                                         api.zesDeviceProcessesGetState, sysman);
    if (states || states.unknown().reason != Reason::invalid) break;
  }
  if (!states) return states.unknown();
  std::vector<Process> processes;
  for (const ze::ProcessState& state : *states) {
    processes.push_back(table.driver_process(state.processId, state.memSize));
  }
  return processes;
}

}  // namespace accelscope::intel
