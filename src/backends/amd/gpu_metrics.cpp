#include "backends/amd/gpu_metrics.hpp"

#include <cstring>

#include "backends/linux/fdinfo.hpp"
#include "backends/linux/pci.hpp"
#include "core/fields.hpp"
#include "core/health.hpp"
#include "core/usage.hpp"

namespace accelscope::amd {
namespace {

constexpr std::size_t kXgmiLinks = 8;

// Offsets into the gpu_metrics_v* structs of Linux's kgd_pp_interface.h; 0 where one has none.
struct Layout {
  int major;
  int first_minor;
  int last_minor;
  std::size_t energy;
  std::size_t pcie_link;  ///< The width, and then the speed in tenths of GT/s.
  std::size_t pcie_replays;
  std::size_t xgmi_kib;  ///< Read on each link, and then written on each.
  std::size_t xgmi_status;
  std::size_t throttle_bits;
  std::size_t throttled_time;
  std::string_view throttled_by;  ///< For each total: whether p(ower) or t(emperature) caused it.
};

constexpr Layout kLayouts[] = {
    {1, 3, 3, 24, 74, 0, 0, 0, 112},
    {1, 4, 4, 24, 48, 88, 104},
    {1, 5, 5, 88, 112, 152, 176},
    {1, 6, 6, 16, 60, 104, 128, 0, 0, 36, "tpttt"},
    {1, 7, 8, 24, 68, 112, 136, 264, 0, 44, "tpttt"},
    {2, 2, 4, 0, 0, 0, 0, 0, 120},
    {3, 0, 0, 0, 0, 0, 0, 0, 0, 228, "tpppttt"},
};

Layout layout_of(std::string_view table) {
  for (const Layout& layout : kLayouts) {
    if (table.size() >= 4 && table[2] == layout.major && table[3] >= layout.first_minor &&
        table[3] <= layout.last_minor) {
      return layout;
    }
  }
  return {};
}

// The driver leaves all bits set in what the firmware does not tell.
template <class Field>
Count field(std::string_view table, std::size_t offset, std::size_t index = 0) {
  Field value = ~Field();
  const std::size_t at = offset + index * sizeof value;
  if (offset != 0 && at + sizeof value <= table.size())
    std::memcpy(&value, &table[at], sizeof value);
  if (value == static_cast<Field>(~Field())) return unsupported("gpu_metrics does not tell it");
  return value;
}

Count xgmi_bytes(std::string_view table, std::size_t offset, std::size_t first) {
  Count kib;
  for (std::size_t link = 0; link < kXgmiLinks; ++link) {
    if (const Count one = field<std::uint64_t>(table, offset, first + link)) accumulate(kib, one);
  }
  return multiply(kib, 1024);
}

}  // namespace

void read_metrics_health(std::string_view table, Health& health) {
  const Layout layout = layout_of(table);
  fill_gap(health.energy_joules,
           scaled(nonzero(field<std::uint64_t>(table, layout.energy)), 0x1p-16));
  fill_gap(health.pcie_replays, field<std::uint64_t>(table, layout.pcie_replays));
  fill_gap(health.pcie_width, nonzero(field<std::uint16_t>(table, layout.pcie_link)));
  if (const auto speed = scaled(field<std::uint16_t>(table, layout.pcie_link, 1), 1)) {
    fill_gap(health.pcie_generation, pcie_generation(*speed / 10));
  }
  fill_gap(health.fabric_received_bytes, xgmi_bytes(table, layout.xgmi_kib, 0));
  fill_gap(health.fabric_sent_bytes, xgmi_bytes(table, layout.xgmi_kib, kXgmiLinks));
  for (std::size_t link = 0; link < kXgmiLinks; ++link) {
    const Count status = field<std::uint16_t>(table, layout.xgmi_status, link);
    if (!status || *status > 1) continue;
    accumulate(health.fabric_links_up, *status);
    accumulate(health.fabric_links_down, 1 - *status);
  }
}

bool counts_throttled_time(std::string_view table) { return layout_of(table).throttled_time != 0; }

Words read_metrics_throttling(std::string_view before, std::string_view table) {
  const Layout layout = layout_of(table);
  // The bits that amdgpu_smu.h gives for every chip.
  constexpr std::uint64_t kPower = 0xffff;
  constexpr std::uint64_t kCurrent = kPower << 16;
  constexpr std::uint64_t kTemperature = 0xffffffULL << 32;
  constexpr std::uint64_t kHotSpot = 1ULL << 36;
  Count bits = field<std::uint64_t>(table, layout.throttle_bits);
  // RDNA3's firmware sets this bit on a cold chip too.
  if (bits && layout.major == 1 && field<std::uint16_t>(table, 6).value_or(0) < 90) {
    bits = *bits & ~kHotSpot;
  }
  for (std::size_t i = 0; i < layout.throttled_by.size(); ++i) {
    const Count then = field<std::uint32_t>(before, layout.throttled_time, i);
    const Count now = field<std::uint32_t>(table, layout.throttled_time, i);
    if (!then || !now) continue;
    const std::uint64_t cause = layout.throttled_by[i] == 'p' ? kPower : kTemperature;
    bits = bits.value_or(0) | (*now != *then ? cause : 0);
  }
  if (!bits) return bits.unknown();
  return throttle::reasons(*bits, {{kPower, throttle::kPowerCap},
                                   {kCurrent, throttle::kCurrentLimit},
                                   {kTemperature, throttle::kThermal}});
}

}  // namespace accelscope::amd
