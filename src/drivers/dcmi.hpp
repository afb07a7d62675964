#pragma once

#include <string>
#include <type_traits>

// Huawei's DCMI (dcmi_interface_api.h), loaded at run time. Only its version 2 calls are used: the
// older ones give some sizes in other units.
namespace accelscope::dcmi {

using Result = int;

constexpr Result kSuccess = 0;
constexpr Result kNotPermitted = -8002;
constexpr Result kTimeout = -8006;
constexpr Result kDeviceMissing = -8008;
constexpr Result kNotInContainer = -8013;
constexpr Result kNotSupported = -8255;
constexpr int kMaxCards = 64;
constexpr int kAiCoreUtilization = 2;
constexpr int kAiCoreClock = 7;
constexpr int kAiCoreMaxClock = 9;
constexpr int kDdrClock = 1;
constexpr int kHbmClock = 6;
constexpr int kDdr = 0;
constexpr int kHbm = 2;
constexpr unsigned kMinorAlarm = 1;  ///< Health is 0 for none, and then grows with the alarm.
constexpr int kMaxErrorCodes = 128;

struct ChipInfo {
  char chip_type[32], chip_name[32], chip_ver[32];
  unsigned aicore_cnt;
};
struct PcieInfo {
  unsigned venderid, subvenderid, deviceid, subdeviceid;
  int domain;
  unsigned bdf_busid, bdf_deviceid, bdf_funcid;
  unsigned char reserve[32];
};
struct HbmInfo {
  unsigned long long memory_size;  ///< MiB.
  unsigned freq;
  unsigned long long memory_usage;  ///< MiB.
  int temp;
  unsigned bandwith_util_rate;
};
struct DdrInfo {
  unsigned long long memory_size, memory_available;  ///< MiB.
  unsigned freq;
  unsigned long hugepagesize, hugepages_total, hugepages_free;
  unsigned utiliza;
  unsigned char reserve[60];
};
struct EccInfo {
  int enable_flag;
  unsigned single_bit_error_cnt, double_bit_error_cnt;
  unsigned total_single_bit_error_cnt, total_double_bit_error_cnt;
  unsigned single_bit_isolated_pages_cnt, double_bit_isolated_pages_cnt;
};
struct ProcessInfo {
  int proc_id;
  unsigned long proc_mem_usage;  ///< Bytes.
};

// Each entry is an exported symbol and its parameters. Most start with a card and a chip on it.
#define ACCELSCOPE_DCMI_FUNCTIONS(X)                                   \
  X(dcmi_init, void)                                                   \
  X(dcmi_get_card_list, int*, int*, int)                               \
  X(dcmi_get_device_num_in_card, int, int*)                            \
  X(dcmi_get_device_logic_id, int*, int, int)                          \
  X(dcmi_get_device_chip_info, int, int, ChipInfo*)                    \
  X(dcmi_get_device_pcie_info_v2, int, int, PcieInfo*)                 \
  X(dcmi_get_device_hbm_info, int, int, HbmInfo*)                      \
  X(dcmi_get_device_memory_info_v3, int, int, DdrInfo*)                \
  X(dcmi_get_device_utilization_rate, int, int, int, unsigned*)        \
  X(dcmi_get_device_temperature, int, int, int*)                       \
  X(dcmi_get_device_power_info, int, int, int*)                        \
  X(dcmi_mcu_get_power_info, int, int*)                                \
  X(dcmi_get_device_frequency, int, int, int, unsigned*)               \
  X(dcmi_get_device_health, int, int, unsigned*)                       \
  X(dcmi_get_device_errorcode_v2, int, int, int*, unsigned*, unsigned) \
  X(dcmi_get_device_ecc_info, int, int, int, EccInfo*)                 \
  X(dcmi_get_device_resource_info, int, int, ProcessInfo*, int*)

/// A symbol that the installed driver lacks returns kNotSupported when called.
struct Library {
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_DCMI_FUNCTIONS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
};

/// Null, with the reason in `error`, when it cannot be loaded. A later call tries again.
[[nodiscard]] const Library* load(std::string& error);

}  // namespace accelscope::dcmi
