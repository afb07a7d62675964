// DCMI, where card N has the id 10 + N and the scope ascend.N, and holds one 910B3 unless "chips"
// or "ddr" is set. As the real library does, it refuses every call before dcmi_init.
#include "drivers/dcmi.hpp"

#include <atomic>

#include "script.hpp"

using namespace accelscope::dcmi;

namespace {
constexpr Result kNotReady = -8012;
constexpr Result kInvalidDevice = -8007;
constexpr int kFirstCard = 10;
std::atomic<bool> started = false;
}  // namespace

#define ENTER(card, chip)                                       \
  if (!started) return kNotReady;                               \
  if ((card) < kFirstCard || (chip) > 1) return kInvalidDevice; \
  FAKE_ENTER("ascend.%d", (card)-kFirstCard)

extern "C" {

Result dcmi_init() {
  FAKE_ENTER("ascend");
  started = true;
  return kSuccess;
}

Result dcmi_get_card_list(int* count, int* cards, int room) {
  if (!started) return kNotReady;
  FAKE_ENTER("ascend");
  *count = static_cast<int>(script.number("count", 1));
  for (int i = 0; i < *count && i < room; ++i) cards[i] = kFirstCard + i;
  return kSuccess;
}

Result dcmi_get_device_num_in_card(int card, int* count) {
  ENTER(card, 0);
  *count = static_cast<int>(script.number("chips", 1));
  return kSuccess;
}

Result dcmi_get_device_logic_id(int* id, int card, int chip) {
  ENTER(card, chip);
  *id = card - kFirstCard + 8 * chip;
  return kSuccess;
}

Result dcmi_get_device_chip_info(int card, int chip, ChipInfo* info) {
  ENTER(card, chip);
  script.text("name", info->chip_name, sizeof info->chip_name, "910B3");
  info->aicore_cnt = script.number("cores", 20);
  return kSuccess;
}

Result dcmi_get_device_pcie_info_v2(int card, int chip, PcieInfo* pci) {
  ENTER(card, chip);
  *pci = {.venderid = 0x19e5, .deviceid = 0xd802};
  pci->bdf_busid = script.number("bus", 0xc0 + card - kFirstCard) + 8 * chip;
  return kSuccess;
}

Result dcmi_get_device_hbm_info(int card, int chip, HbmInfo* hbm) {
  ENTER(card, chip);
  *hbm = {script.number("total_mib", 65536), 1600, script.number("used_mib")};
  return script.has("ddr") ? kNotSupported : kSuccess;
}

Result dcmi_get_device_memory_info_v3(int card, int chip, DdrInfo* ddr) {
  ENTER(card, chip);
  *ddr = {script.number("total_mib"), script.number("total_mib") - script.number("used_mib"), 451};
  return script.has("ddr") ? kSuccess : kNotSupported;
}

Result dcmi_get_device_utilization_rate(int card, int chip, int kind, unsigned* percent) {
  ENTER(card, chip);
  *percent = 37;
  return kind == 2 ? kSuccess : kNotSupported;
}

Result dcmi_get_device_temperature(int card, int chip, int* celsius) {
  ENTER(card, chip);
  *celsius = 45;
  return kSuccess;
}

Result dcmi_get_device_power_info(int card, int chip, int* tenths_of_watts) {
  ENTER(card, chip);
  *tenths_of_watts = 935;
  return script.has("ddr") ? kNotSupported : kSuccess;
}

Result dcmi_mcu_get_power_info(int card, int* tenths_of_watts) {
  ENTER(card, 0);
  *tenths_of_watts = 425;
  return script.has("ddr") ? kSuccess : kNotSupported;
}

Result dcmi_get_device_frequency(int card, int chip, int kind, unsigned* mhz) {
  ENTER(card, chip);
  *mhz = kind == kAiCoreClock ? 800 : kind == kAiCoreMaxClock ? 1800 : 1600;
  return kSuccess;
}

Result dcmi_get_device_health(int card, int chip, unsigned* level) {
  ENTER(card, chip);
  *level = script.number("alarm");
  return kSuccess;
}

Result dcmi_get_device_errorcode_v2(int card, int chip, int* count, unsigned* codes,
                                    unsigned /*room*/) {
  ENTER(card, chip);
  *count = script.has("alarm") ? 1 : 0;
  codes[0] = 0x80e01801;
  return kSuccess;
}

// Newer drivers end the struct with two more counts.
Result dcmi_get_device_ecc_info(int card, int chip, int /*kind*/, EccInfo* ecc) {
  ENTER(card, chip);
  std::memset(ecc, 0, sizeof *ecc + 2 * sizeof(unsigned));
  *ecc = {1, 3, static_cast<unsigned>(script.number("uncorrected")), 5, 1, 1, 1};
  return kSuccess;
}

Result dcmi_get_device_resource_info(int card, int chip, ProcessInfo* list, int* count) {
  ENTER(card, chip);
  const unsigned long bytes = script.number("process_bytes");
  *count = static_cast<int>(script.number("processes", script.has("process_bytes") ? 1 : 0));
  for (int i = 0; i < *count; ++i) list[i] = {4194400 + i, bytes};
  return kSuccess;
}
}
