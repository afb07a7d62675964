#include "backends/nvidia/nvml_probe.hpp"
#include "core/health.hpp"
#include "core/usage.hpp"
#include "drivers/bind.hpp"

namespace accelscope::nvidia {
namespace {

using Wide = unsigned long long;

Words read_throttling(const Gpu& gpu) {
  Count bits = gpu.number<Wide>(NVML_CALL(nvmlDeviceGetCurrentClocksEventReasons));
  if (!bits) fill_gap(bits, gpu.number<Wide>(NVML_CALL(nvmlDeviceGetCurrentClocksThrottleReasons)));
  if (!bits) return bits.unknown();
  return throttle::reasons(
      *bits & ~nvml::kIdle,
      {{nvml::kSoftwarePowerCap, throttle::kPowerCap},
       {nvml::kSoftwareThermal, throttle::kThermal},
       {nvml::kHardwareThermal, throttle::kHardwareThermal},
       {nvml::kPowerBrake, throttle::kPowerBrake},
       {nvml::kHardwareSlowdown, throttle::kHardwareSlowdown},
       {nvml::kApplicationClocks | nvml::kDisplayClock, throttle::kClockSetting},
       {nvml::kSyncBoost, "sync boost"}});
}

Text recovery_name(const Count& action) {
  constexpr const char* kNames[] = {"none",           "reset",           "reboot",
                                    "drain peers",    "drain and reset", "recover IMEX domain",
                                    "reset PCIe bus", "reboot"};
  if (!action) return action.unknown();
  return *action < std::size(kNames) ? kNames[*action] : fmt::format("action {}", *action);
}

void read_engines(const Gpu& gpu, Health& health) {
  Padded<nvml::Utilization> busy{};
  const auto result = gpu.api.nvmlDeviceGetUtilizationRates(gpu.handle, &busy);
  health.memory_utilization_percent =
      result == nvml::kSuccess ? Reading<double>(busy.memory)
                               : explain(gpu.api, "nvmlDeviceGetUtilizationRates", result);
  const auto video = [&](const char* name, auto call) -> Reading<double> {
    unsigned percent = 0;
    const Count period = gpu.number(name, call, &percent);
    if (!period) return period.unknown();
    return percent;
  };
  health.encoder_utilization_percent = video(NVML_CALL(nvmlDeviceGetEncoderUtilization));
  health.decoder_utilization_percent = video(NVML_CALL(nvmlDeviceGetDecoderUtilization));
}

void read_ecc(const Gpu& gpu, Health& health) {
  const auto errors = [&](int kind, int span) {
    return gpu.number<Wide>(NVML_CALL(nvmlDeviceGetTotalEccErrors), kind, span);
  };
  health.ecc_corrected = errors(nvml::kCorrected, nvml::kSinceLoad);
  health.ecc_uncorrected = errors(nvml::kUncorrected, nvml::kSinceLoad);
  health.ecc_corrected_lifetime = errors(nvml::kCorrected, nvml::kLifetime);
  health.ecc_uncorrected_lifetime = errors(nvml::kUncorrected, nvml::kLifetime);
}

// Since Ampere a GPU swaps bad rows for spares. Earlier ones stop using the page.
void read_repairs(const Gpu& gpu, Health& health) {
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  const Count failed =
      gpu.number(NVML_CALL(nvmlDeviceGetRemappedRows), &corrected, &uncorrected, &pending);
  if (failed) {
    health.remapped_rows_corrected = corrected;
    health.remapped_rows_uncorrected = uncorrected;
    health.memory_repair_pending = pending != 0;
    health.memory_repair_failed = *failed != 0;
    health.retired_pages = unsupported("this GPU remaps rows instead");
    return;
  }
  health.remapped_rows_corrected = health.remapped_rows_uncorrected = failed;
  health.memory_repair_failed = failed.unknown();
  const auto pages = gpu.fields(
      {{nvml::kRetiredSingleBit}, {nvml::kRetiredDoubleBit}, {nvml::kRetirementPending}});
  health.retired_pages = add(pages[0], pages[1]);
  health.memory_repair_pending = pages[2] ? Reading<bool>(*pages[2] != 0) : pages[2].unknown();
}

// Each generation of NVLink has counters of its own.
Count read_link_errors(const Gpu& gpu, const std::vector<unsigned>& links) {
  const auto sum = [&](std::initializer_list<unsigned> ids, const std::vector<unsigned>& scopes) {
    std::vector<nvml::FieldValue> requests;
    for (const unsigned scope : scopes) {
      for (const unsigned id : ids) requests.push_back({id, scope});
    }
    Count total = 0;
    for (const Count& one : gpu.fields(std::move(requests))) total = add(total, one);
    return total;
  };
  Count errors = sum({nvml::kLinkReplays, nvml::kLinkRecoveries, nvml::kLinkCrcErrors}, links);
  if (!errors) fill_gap(errors, sum({nvml::kLink5ReceiveErrors, nvml::kLink5Recoveries}, links));
  if (errors) return errors;
  return sum({nvml::kAllLinksReplays, nvml::kAllLinksRecoveries, nvml::kAllLinksCrcErrors}, {0});
}

void read_nvlink(const Gpu& gpu, Health& health) {
  std::vector<unsigned> up;
  unsigned down = 0;
  Unknown why = unsupported("the GPU has no NVLink");
  const std::uint64_t count = gpu.field(nvml::kLinkCount).value_or(nvml::kMaxLinks);
  for (unsigned link = 0; link < count && link < nvml::kMaxLinks; ++link) {
    const Count active = gpu.number<int>(NVML_CALL(nvmlDeviceGetNvLinkState), link);
    if (!active) {
      if (link == 0) why = active.unknown();
    } else if (*active != 0) {
      up.push_back(link);
    } else {
      ++down;
    }
  }
  const bool has_links = !up.empty() || down != 0;
  health.fabric_links_up = has_links ? Count(up.size()) : why;
  health.fabric_links_down = has_links ? Count(down) : why;
  if (up.empty()) {
    health.fabric_sent_bytes = health.fabric_received_bytes = health.fabric_errors =
        has_links ? unsupported("no NVLink is up") : why;
    return;
  }
  const auto kib = gpu.fields(
      {{nvml::kLinkSentKiB, nvml::kAllLinks}, {nvml::kLinkReceivedKiB, nvml::kAllLinks}});
  health.fabric_sent_bytes = multiply(kib[0], 1024);
  health.fabric_received_bytes = multiply(kib[1], 1024);
  health.fabric_errors = read_link_errors(gpu, up);
}

// The two visits meet the same readings in the same order.
void take_readings(const Health& from, Health& into) {
  std::vector<const void*> sources;
  visit_health(from, [&](Part, const char*, const auto& reading) { sources.push_back(&reading); });
  auto source = sources.begin();
  visit_health(into, [&]<class T>(Part, const char*, Reading<T>& reading) {
    fill_gap(reading, *static_cast<const Reading<T>*>(*source++));
  });
}

}  // namespace

void NvmlProbe::read_clocks(DeviceInfo& info) const {
  const Gpu device = gpu();
  info.clock_mhz = device.number(NVML_CALL(nvmlDeviceGetClockInfo), nvml::kClockSm);
  info.memory_clock_mhz = device.number(NVML_CALL(nvmlDeviceGetClockInfo), nvml::kClockMemory);
  info.max_clock_mhz = max_clock_.get(
      [&] { return device.number(NVML_CALL(nvmlDeviceGetMaxClockInfo), nvml::kClockSm); });
  info.throttle_reasons = read_throttling(device);
}

void NvmlProbe::read_pcie(Health& health) const {
  const Gpu device = gpu();
  health.pcie_generation = nonzero(device.number(NVML_CALL(nvmlDeviceGetCurrPcieLinkGeneration)));
  health.pcie_width = nonzero(device.number(NVML_CALL(nvmlDeviceGetCurrPcieLinkWidth)));
  health.pcie_max_generation = max_pcie_generation_.get(
      [&] { return device.number(NVML_CALL(nvmlDeviceGetMaxPcieLinkGeneration)); });
  health.pcie_max_width =
      max_pcie_width_.get([&] { return device.number(NVML_CALL(nvmlDeviceGetMaxPcieLinkWidth)); });
  health.pcie_replays = device.number(NVML_CALL(nvmlDeviceGetPcieReplayCounter));
  const auto errors = device.fields({{nvml::kPcieCorrectedErrors}, {nvml::kPcieFatalErrors}});
  health.pcie_corrected_errors = errors[0];
  health.pcie_fatal_errors = errors[1];
  const auto rate = [&](int direction) {
    return multiply(device.number(NVML_CALL(nvmlDeviceGetPcieThroughput), direction), 1024);
  };
  health.pcie_sent_bytes_per_second = rate(nvml::kPcieSent);
  health.pcie_received_bytes_per_second = rate(nvml::kPcieReceived);
  if (identity.pci) read_pcie_health(Tree(), "sys/bus/pci/devices/" + *identity.pci, health);
}

void NvmlProbe::read_health(const Query& query, Health& health) const {
  const Gpu device = gpu();
  if (identity.uuid) add_watched_xids(device, *identity.uuid, health.events);
  const auto state = state_.get(query, [&] {
    Health now;
    const auto fields = device.fields({{nvml::kRecoveryAction}, {nvml::kMemoryTemperature}});
    now.recovery_action = recovery_name(fields[0]);
    now.memory_temperature_celsius = scaled(nonzero(fields[1]), 1);
    read_engines(device, now);
    read_ecc(device, now);
    read_repairs(device, now);
    return now;
  });
  const auto counters = counters_.get(query, [&] {
    Health now;
    now.energy_joules = scaled(device.field(nvml::kEnergy), 1e-3);
    now.power_limit_watts = scaled(device.number(NVML_CALL(nvmlDeviceGetEnforcedPowerLimit)), 1e-3);
    read_pcie(now);
    read_nvlink(device, now);
    return now;
  });
  take_readings(*state, health);
  take_readings(*counters, health);
}

}  // namespace accelscope::nvidia
