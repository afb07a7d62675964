#include "backends/ascend/ascend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "backends/open_each.hpp"
#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"
#include "drivers/acl.hpp"
#include "drivers/bind.hpp"
#include "drivers/dcmi.hpp"

namespace accelscope::ascend {
namespace {

constexpr int kMaxChipsOnCard = 16;
// The call takes no size, so there is room for every process that Linux can have.
constexpr int kMaxProcesses = 1 << 22;

Unknown explain(const char* call, dcmi::Result result) {
  const Reason reason = result == dcmi::kNotSupported || result == dcmi::kNotInContainer
                            ? Reason::unsupported
                        : result == dcmi::kNotPermitted  ? Reason::no_permission
                        : result == dcmi::kTimeout       ? Reason::timed_out
                        : result == dcmi::kDeviceMissing ? Reason::device_lost
                                                         : Reason::invalid;
  return {reason, fmt::format("{}: DCMI error {}", call, result)};
}

// ACL numbers the devices that the variable lists from 0.
std::optional<int> acl_ordinal(std::uint64_t logical_id) {
  const char* visible = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  if (visible == nullptr) return logical_id;
  std::string_view items = visible;
  for (int ordinal = 0; !items.empty(); ++ordinal) {
    if (parse_unsigned(take_until(items, ',')) == logical_id) return ordinal;
  }
  return {};
}

class Npu final : public Probe {
 public:
  Npu(const dcmi::Library& api, int card, int chip, bool shares_card)
      : api_(api), card_(card), chip_(chip), shares_card_(shares_card) {
    Padded<dcmi::ChipInfo> about{};
    if (const auto result = api.dcmi_get_device_chip_info(card, chip, &about)) {
      identity.name = explain("dcmi_get_device_chip_info", result);
    } else {
      const std::string name = buffer_text(about.chip_name);
      identity.name = name.starts_with("Ascend") ? name : "Ascend " + name;
      identity.compute_units = nonzero(about.aicore_cnt);
    }
    Padded<dcmi::PcieInfo> pci{};
    if (const auto result = api.dcmi_get_device_pcie_info_v2(card, chip, &pci)) {
      identity.pci = identity.pci_id = explain("dcmi_get_device_pcie_info_v2", result);
    } else {
      identity.pci = pci_address(static_cast<unsigned>(pci.domain), pci.bdf_busid, pci.bdf_deviceid,
                                 pci.bdf_funcid);
      identity.pci_id = pci_id(pci.venderid, pci.deviceid);
    }
    int logical_id = -1;
    if (api.dcmi_get_device_logic_id(&logical_id, card, chip) == dcmi::kSuccess &&
        logical_id >= 0) {
      identity.runtime_index = logical_id;
    }
    Padded<dcmi::HbmInfo> hbm{};
    const auto result = api.dcmi_get_device_hbm_info(card, chip, &hbm);
    has_hbm_ = result == dcmi::kSuccess ? hbm.memory_size != 0 : result != dcmi::kNotSupported;
  }

  [[nodiscard]] MemoryUsage usage() const override {
    const acl::Library* runtime = acl::if_in_use();
    std::int32_t current = -1;
    std::size_t free = 0;
    std::size_t total = 0;
    // ACL answers for the calling thread's device, whichever that is.
    if (runtime != nullptr && identity.runtime_index &&
        runtime->aclrtGetDevice(&current) == acl::kSuccess &&
        acl_ordinal(*identity.runtime_index) == current &&
        runtime->aclrtGetMemInfo(has_hbm_ ? acl::kHbmMemory : acl::kDdrMemory, &free, &total) ==
            acl::kSuccess &&
        total != 0) {
      return {total, free};
    }
    return read_dcmi();
  }

  void describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const override {
    if (query.details) {
      info.memory.max_clock_mhz = read_dcmi().max_clock_mhz;
      info.memory.type = has_hbm_ ? Text("HBM") : Text("DDR");
      if (identity.pci) info.numa_node = read_numa_node(Tree(), *identity.pci);
    }
    if (query.sensors) {
      info.utilization_percent =
          sensor<unsigned>("dcmi_get_device_utilization_rate", 1,
                           api_.dcmi_get_device_utilization_rate, dcmi::kAiCoreUtilization);
      info.temperature_celsius =
          sensor<int>("dcmi_get_device_temperature", 1, api_.dcmi_get_device_temperature);
      info.power_watts = read_power();
    }
    if (query.processes) info.processes = read_processes(processes);
  }

  void read_clocks(DeviceInfo& info) const override {
    const auto clock = [&](int which) -> Count {
      unsigned mhz = 0;
      const auto result = api_.dcmi_get_device_frequency(card_, chip_, which, &mhz);
      return result == dcmi::kSuccess ? nonzero(mhz) : explain("dcmi_get_device_frequency", result);
    };
    info.clock_mhz = clock(dcmi::kAiCoreClock);
    info.max_clock_mhz = clock(dcmi::kAiCoreMaxClock);
    info.memory_clock_mhz = clock(has_hbm_ ? dcmi::kHbmClock : dcmi::kDdrClock);
  }

  void read_health(const Query& /*query*/, Health& health) const override {
    read_alarm(health);
    read_ecc(health);
    Padded<dcmi::HbmInfo> hbm{};
    if (has_hbm_ && api_.dcmi_get_device_hbm_info(card_, chip_, &hbm) == dcmi::kSuccess) {
      if (hbm.temp != 0) health.memory_temperature_celsius = hbm.temp;
      health.memory_utilization_percent = hbm.bandwith_util_rate;
    }
    if (identity.pci) read_pcie_health(Tree(), "sys/bus/pci/devices/" + *identity.pci, health);
  }

 private:
  void read_alarm(Health& health) const {
    unsigned level = 0;
    if (api_.dcmi_get_device_health(card_, chip_, &level) != dcmi::kSuccess || level == 0) return;
    unsigned codes[dcmi::kMaxErrorCodes] = {};
    int count = 0;
    api_.dcmi_get_device_errorcode_v2(card_, chip_, &count, codes, dcmi::kMaxErrorCodes);
    std::string reason = fmt::format("the driver raises an alarm of level {}", level);
    for (int i = 0; i < std::min(count, 4); ++i) reason += fmt::format(", error {:#x}", codes[i]);
    (level == dcmi::kMinorAlarm ? add_warning : add_failure)(health, reason);
  }

  void read_ecc(Health& health) const {
    Padded<dcmi::EccInfo> ecc{};
    const auto result =
        api_.dcmi_get_device_ecc_info(card_, chip_, has_hbm_ ? dcmi::kHbm : dcmi::kDdr, &ecc);
    const auto count = [&](std::uint64_t value) -> Count {
      if (result != dcmi::kSuccess) return explain("dcmi_get_device_ecc_info", result);
      return ecc.enable_flag != 0 ? Count(value) : unsupported("ECC is off");
    };
    health.ecc_corrected = count(ecc.single_bit_error_cnt);
    health.ecc_uncorrected = count(ecc.double_bit_error_cnt);
    health.ecc_corrected_lifetime = count(ecc.total_single_bit_error_cnt);
    health.ecc_uncorrected_lifetime = count(ecc.total_double_bit_error_cnt);
    health.retired_pages =
        add(count(ecc.single_bit_isolated_pages_cnt), count(ecc.double_bit_isolated_pages_cnt));
  }

  [[nodiscard]] MemoryFigures read_dcmi() const {
    const auto mib = [](std::uint64_t count) {
      return count <= UINT64_MAX / kMiB ? Count(count * kMiB) : multiply(count, kMiB);
    };
    Padded<dcmi::HbmInfo> hbm{};
    Padded<dcmi::DdrInfo> ddr{};
    const auto result = has_hbm_ ? api_.dcmi_get_device_hbm_info(card_, chip_, &hbm)
                                 : api_.dcmi_get_device_memory_info_v3(card_, chip_, &ddr);
    if (result != dcmi::kSuccess) {
      const Unknown why =
          explain(has_hbm_ ? "dcmi_get_device_hbm_info" : "dcmi_get_device_memory_info_v3", result);
      return {unknown_usage(why), {}, why};
    }
    if (has_hbm_) return {{mib(hbm.memory_size), {}, mib(hbm.memory_usage)}, {}, nonzero(hbm.freq)};
    return {{mib(ddr.memory_size), mib(ddr.memory_available)}, {}, nonzero(ddr.freq)};
  }

  // A 310P has no meter of its own: the card's controller measures all of its chips together.
  [[nodiscard]] Reading<double> read_power() const {
    constexpr double kWattsPerUnit = 0.1;
    if (!identity.name.value_or("").starts_with("Ascend 310P")) {
      return sensor<int>("dcmi_get_device_power_info", kWattsPerUnit,
                         api_.dcmi_get_device_power_info);
    }
    if (shares_card_) return unsupported("the driver tells it only for the whole card");
    int units = 0;
    if (const auto result = api_.dcmi_mcu_get_power_info(card_, &units)) {
      return explain("dcmi_mcu_get_power_info", result);
    }
    return units * kWattsPerUnit;
  }

  template <class Value, class Call, class... Args>
  Reading<double> sensor(const char* name, double factor, Call call, Args... args) const {
    Value value = 0;
    if (const auto result = call(card_, chip_, args..., &value)) return explain(name, result);
    return value * factor;
  }

  [[nodiscard]] Reading<std::vector<Process>> read_processes(ProcessTable& table) const {
    // Only the pages that the driver writes take memory.
    const std::unique_ptr<dcmi::ProcessInfo[]> list(new dcmi::ProcessInfo[kMaxProcesses]);
    int count = 0;
    if (const auto result = api_.dcmi_get_device_resource_info(card_, chip_, list.get(), &count)) {
      return explain("dcmi_get_device_resource_info", result);
    }
    std::vector<Process> processes;
    for (const auto& one : std::span(list.get(), std::clamp(count, 0, kMaxProcesses))) {
      processes.push_back(table.driver_process(one.proc_id, one.proc_mem_usage));
    }
    return processes;
  }

  const dcmi::Library& api_;
  int card_;
  int chip_;
  bool shares_card_;
  bool has_hbm_;
};

}  // namespace

Discovery discover(const Surroundings& surroundings) {
  constexpr const char* kInstall = "For Ascend NPUs, install Huawei's driver.";
  if (!surroundings.tree.exists("dev/davinci_manager") && !on_library_path("libdcmi.so")) {
    return Discovery::absent("there is no /dev/davinci_manager, so libdcmi.so was not tried",
                             kInstall);
  }
  std::string error;
  const dcmi::Library* api = dcmi::load(error);
  if (api == nullptr) return Discovery::absent(error, kInstall);
  constexpr const char* kAdvice = "Check that `npu-smi info` works for this user.";
  static std::atomic<bool> started = false;
  if (const auto result = started ? dcmi::kSuccess : api->dcmi_init()) {
    return Discovery::failed(explain("dcmi_init", result), kAdvice);
  }
  started = true;
  int cards[dcmi::kMaxCards] = {};
  int card_count = 0;
  if (const auto result = api->dcmi_get_card_list(&card_count, cards, dcmi::kMaxCards)) {
    return Discovery::failed(explain("dcmi_get_card_list", result), kAdvice);
  }
  struct Place {
    int card, chip, chips;
    dcmi::Result result;
  };
  std::vector<Place> places;
  for (int i = 0; i < std::min(card_count, dcmi::kMaxCards); ++i) {
    int chips = 0;
    const auto result = api->dcmi_get_device_num_in_card(cards[i], &chips);
    if (result != dcmi::kSuccess) chips = 1;
    for (int chip = 0; chip < std::min(chips, kMaxChipsOnCard); ++chip) {
      places.push_back({cards[i], chip, chips, result});
    }
  }
  Discovery found = Discovery::found("DCMI");
  found.probes =
      open_each("ascend", places.size(), surroundings.deadline,
                [api, places](std::size_t index) -> std::shared_ptr<Probe> {
                  const auto [card, chip, chips, result] = places[index];
                  if (result == dcmi::kSuccess) {
                    return std::make_shared<Npu>(*api, card, chip, chips > 1);
                  }
                  return unreachable_device(explain("dcmi_get_device_num_in_card", result));
                });
  return found;
}

}  // namespace accelscope::ascend
