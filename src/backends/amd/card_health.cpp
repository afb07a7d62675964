#include <fmt/core.h>

#include <thread>

#include "backends/amd/card.hpp"
#include "backends/amd/gpu_metrics.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"

namespace accelscope::amd {
namespace {

constexpr std::chrono::milliseconds kSamplingTime(20);

Count megahertz(const Count& hertz) { return hertz ? Count(*hertz / 1'000'000) : hertz; }

// Each block of the chip has a file, with a line for "ue" and one for "ce".
void read_error_counts(const Tree& tree, const std::string& folder, Health& health) {
  for (const std::string& name : tree.list(folder)) {
    if (!name.ends_with("_err_count") || name.starts_with("pcie")) continue;
    const Text text = tree.text(fmt::format("{}/{}", folder, name));
    const auto count = [&](const char* key) {
      return text ? find_number(*text, key) : Count(text.unknown());
    };
    if (name.starts_with("xgmi")) {
      health.fabric_errors = add(count("ce"), count("ue"));
    } else if (text || text.unknown().reason != Reason::unsupported) {
      accumulate(health.ecc_corrected, count("ce"));
      accumulate(health.ecc_uncorrected, count("ue"));
    }
  }
  const Count none = unsupported("the driver counts no errors for this card");
  fill_gap(health.ecc_corrected, none);
  fill_gap(health.ecc_uncorrected, none);
}

// A line for each page, which ends in R (retired), P (pending) or F (failed).
void read_bad_pages(const Tree& tree, const std::string& file, Health& health) {
  Tree::Buffer buffer;
  const auto text = tree.bytes(file, buffer);
  if (!text) {
    health.retired_pages = text.unknown();
    health.memory_repair_pending = health.memory_repair_failed = text.unknown();
    return;
  }
  std::map<char, std::uint64_t> pages;
  for (const std::string_view line : split(*text, '\n')) {
    if (!line.empty()) ++pages[line.back()];
  }
  health.retired_pages = pages['R'];
  health.memory_repair_pending = pages['P'] != 0;
  health.memory_repair_failed = pages['F'] != 0;
}

}  // namespace

Count Card::hwmon_number(const char* name) const {
  const auto found = tree_.numbered(folder_ + "/hwmon", "hwmon");
  if (found.empty()) return unsupported("the device has no hwmon folder");
  return tree_.number(fmt::format("{}/hwmon/hwmon{}/{}", folder_, found[0], name));
}

void Card::read_clocks(DeviceInfo& info) const {
  if (folder_.empty()) return;
  info.clock_mhz = megahertz(hwmon_number("freq1_input"));
  info.memory_clock_mhz = megahertz(hwmon_number("freq2_input"));
  const Text levels = sysfs_text("pp_dpm_sclk");
  info.max_clock_mhz = levels ? parse_max_clock(*levels) : levels.unknown();
  Tree::Buffer buffer;
  auto table = tree_.bytes(folder_ + "/gpu_metrics", buffer);
  const std::string before(table.value_or(""));
  if (counts_throttled_time(before)) {
    std::this_thread::sleep_for(kSamplingTime);
    table = tree_.bytes(folder_ + "/gpu_metrics", buffer);
  }
  info.throttle_reasons = table ? read_metrics_throttling(before, *table) : table.unknown();
}

// xgmi_error is left alone, because reading it clears it.
void Card::read_health(const Query& /*query*/, Health& health) const {
  if (folder_.empty()) return;
  health.power_limit_watts = scaled(nonzero(hwmon_number("power1_cap")), 1e-6);
  health.memory_temperature_celsius = scaled(nonzero(hwmon_number("temp3_input")), 1e-3);
  health.memory_utilization_percent = scaled(tree_.number(folder_ + "/mem_busy_percent"), 1);
  health.pcie_replays = tree_.number(folder_ + "/pcie_replay_count");
  read_error_counts(tree_, folder_ + "/ras", health);
  read_bad_pages(tree_, folder_ + "/ras/gpu_vram_bad_pages", health);
  // The table comes first: on many cards, sysfs shows the link to the card's own bridge.
  Tree::Buffer buffer;
  read_metrics_health(tree_.bytes(folder_ + "/gpu_metrics", buffer).value_or(""), health);
  read_pcie_health(tree_, folder_, health);
}

}  // namespace accelscope::amd
