#include <cmath>
#include <thread>

#include "backends/intel/ze_probe.hpp"
#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/usage.hpp"

namespace accelscope::intel {
namespace {

#define ZES_LIST(name, sysman) enumerate<ze::Handle>(#name, api.name, sysman)

// Sysman writes a negative number for what it does not know.
Count told(double value) {
  if (!(value >= 0 && value < 1e9)) return unsupported("Sysman does not tell it");
  return std::llround(value);
}

void keep_highest(Count& kept, const Count& other) {
  if (kept && other && *other > *kept) kept = other;
  fill_gap(kept, other);
}

void read_power(const ze::Library& api, ze::Handle sysman, Health& health) {
  Count microjoules;
  Count milliwatts;
  for (ze::Handle domain : power_domains(api, sysman).value_or({})) {
    ze::Counter energy{};
    auto result = api.zesPowerGetEnergyCounter(domain, &energy);
    accumulate(microjoules, result == ze::kSuccess ? Count(energy.value)
                                                   : explain("zesPowerGetEnergyCounter", result));
    ze::SustainedLimit limit{};
    result = api.zesPowerGetLimits(domain, &limit, nullptr, nullptr);
    accumulate(milliwatts, result == ze::kSuccess ? nonzero(told(limit.power))
                                                  : explain("zesPowerGetLimits", result));
  }
  health.energy_joules = scaled(microjoules, 1e-6);
  health.power_limit_watts = scaled(milliwatts, 1e-3);
}

void read_errors(const ze::Library& api, ze::Handle sysman, Health& health) {
  const auto sets = ZES_LIST(zesDeviceEnumRasErrorSets, sysman);
  if (!sets) health.ecc_corrected = health.ecc_uncorrected = sets.unknown();
  for (ze::Handle set : sets.value_or({})) {
    ze::RasProperties about{};
    if (api.zesRasGetProperties(set, &about) != ze::kSuccess) continue;
    Count& sum = about.type == ze::kCorrectable ? health.ecc_corrected : health.ecc_uncorrected;
    ze::RasState state{};
    const auto result = api.zesRasGetState(set, /*clear=*/0, &state);
    for (int kind = ze::kFirstHardwareErrors; kind < ze::kErrorCategories; ++kind) {
      accumulate(sum, result == ze::kSuccess ? Count(state.category[kind])
                                             : explain("zesRasGetState", result));
    }
  }
}

void read_pcie(const ze::Library& api, ze::Handle sysman, Health& health) {
  ze::SysmanPciProperties about{};
  if (api.zesDevicePciGetProperties(sysman, &about) != ze::kSuccess) return;
  health.pcie_max_generation = nonzero(told(about.maxSpeed.gen));
  health.pcie_max_width = nonzero(told(about.maxSpeed.width));
  if (ze::PciState state{}; api.zesDevicePciGetState(sysman, &state) == ze::kSuccess) {
    health.pcie_generation = nonzero(told(state.speed.gen));
    health.pcie_width = nonzero(told(state.speed.width));
  }
  ze::PciStats then{};
  if (api.zesDevicePciGetStats(sysman, &then) != ze::kSuccess) return;
  if (about.haveReplayCounters != 0) health.pcie_replays = then.replayCounter;
  if (about.haveBandwidthCounters == 0) return;
  std::this_thread::sleep_for(kSamplingTime);
  ze::PciStats now{};
  if (api.zesDevicePciGetStats(sysman, &now) != ze::kSuccess || now.timestamp <= then.timestamp ||
      now.txCounter < then.txCounter || now.rxCounter < then.rxCounter) {
    return;
  }
  const auto rate = [&](std::uint64_t bytes) {
    return Count(bytes * 1'000'000 / (now.timestamp - then.timestamp), Source::derived);
  };
  health.pcie_sent_bytes_per_second = rate(now.txCounter - then.txCounter);
  health.pcie_received_bytes_per_second = rate(now.rxCounter - then.rxCounter);
}

void read_ports(const ze::Library& api, ze::Handle sysman, Health& health) {
  for (ze::Handle port : ZES_LIST(zesDeviceEnumFabricPorts, sysman).value_or({})) {
    ze::PortState state{};
    if (api.zesFabricPortGetState(port, &state) != ze::kSuccess) continue;
    const bool is_up = state.status == ze::kPortHealthy || state.status == ze::kPortDegraded;
    accumulate(health.fabric_links_up, is_up ? 1 : 0);
    accumulate(health.fabric_links_down, state.status == ze::kPortFailed ? 1 : 0);
    if (state.status == ze::kPortDegraded) add_warning(health, "an Xe Link port is degraded");
    ze::PortThroughput bytes{};
    if (!is_up) continue;
    const auto result = api.zesFabricPortGetThroughput(port, &bytes);
    const auto total = [&](std::uint64_t counter) {
      return result == ze::kSuccess ? Count(counter)
                                    : explain("zesFabricPortGetThroughput", result);
    };
    accumulate(health.fabric_sent_bytes, total(bytes.txCounter));
    accumulate(health.fabric_received_bytes, total(bytes.rxCounter));
  }
}

}  // namespace

void ZeProbe::read_clocks(DeviceInfo& info) const {
  if (sysman_ == nullptr) return;
  const ze::Library& api = api_;
  Count bits;
  for (ze::Handle domain : ZES_LIST(zesDeviceEnumFrequencyDomains, sysman_).value_or({})) {
    ze::FrequencyProperties about{};
    ze::FrequencyState state{};
    if (api.zesFrequencyGetProperties(domain, &about) != ze::kSuccess ||
        api.zesFrequencyGetState(domain, &state) != ze::kSuccess) {
      continue;
    }
    if (about.type == ze::kMemoryDomain) keep_highest(info.memory_clock_mhz, told(state.actual));
    if (about.type != ze::kGpuDomain) continue;
    keep_highest(info.clock_mhz, told(state.actual));
    keep_highest(info.max_clock_mhz, nonzero(told(about.max)));
    bits = bits.value_or(0) | state.throttleReasons;
  }
  if (!bits) return;
  info.throttle_reasons = throttle::reasons(*bits, {{ze::kPowerCaps, throttle::kPowerCap},
                                                    {ze::kCurrentLimit, throttle::kCurrentLimit},
                                                    {ze::kThermalLimit, throttle::kThermal},
                                                    {ze::kSupplyAlert, throttle::kPowerBrake},
                                                    {ze::kRangeLimits, throttle::kClockSetting}});
}

void ZeProbe::read_health(const Query& /*query*/, Health& health) const {
  if (sysman_ == nullptr) return;
  ze::DeviceState state{};
  if (const auto result = api_.zesDeviceGetState(sysman_, &state)) {
    health.recovery_action = explain("zesDeviceGetState", result);
  } else {
    health.recovery_action = std::string(state.reset != 0 ? "reset" : "none");
    health.memory_repair_pending = (state.reset & ze::kResetToRepair) != 0;
  }
  for (const Module& module : modules_.value_or({})) {
    ze::ModuleState memory{};
    if (api_.zesMemoryGetState(module.handle, &memory) != ze::kSuccess) continue;
    if (memory.health == ze::kMemoryDegraded) add_warning(health, "a memory module is degraded");
    if (memory.health >= ze::kMemoryCritical) add_failure(health, "a memory module is failing");
  }
  read_power(api_, sysman_, health);
  read_errors(api_, sysman_, health);
  read_pcie(api_, sysman_, health);
  read_ports(api_, sysman_, health);
  if (identity.pci) read_pcie_health(Tree(), "sys/bus/pci/devices/" + *identity.pci, health);
}

}  // namespace accelscope::intel
