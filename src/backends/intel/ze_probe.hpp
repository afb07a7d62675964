#pragma once

#include <algorithm>

#include "backends/backend.hpp"
#include "drivers/level_zero.hpp"

namespace accelscope::intel {

[[nodiscard]] Unknown explain(const char* call, ze::Result result);

/// Level Zero's two-step listing: the count, then the items.
template <class Item, class Call, class... Parent>
Reading<std::vector<Item>> enumerate(const char* name, Call call, Parent... parent) {
  constexpr std::uint32_t kMostItems = 1 << 16;
  std::uint32_t count = 0;
  if (const auto result = call(parent..., &count, nullptr)) return explain(name, result);
  count = std::min(count, kMostItems);
  std::vector<Item> items(count);
  if (count == 0) return items;
  if (const auto result = call(parent..., &count, items.data())) return explain(name, result);
  items.resize(std::min<std::size_t>(count, items.size()));
  return items;
}

/// What the core API tells of a device or tile.
struct CoreDevice {
  ze::Handle handle = nullptr;
  ze::DeviceProperties properties{};
  std::vector<ze::MemoryProperties> memories;
  Count runtime_index;
};

struct Module {
  ze::Handle handle;
  ze::ModuleProperties properties;
};

/// A GPU or one of its tiles.
class ZeProbe final : public Probe {
 public:
  /// `modules` are those located on it. `allocatable` caps free memory. `sysman` is null for a
  /// tile.
  ZeProbe(const ze::Library& api, const CoreDevice& core, ze::Handle sysman,
          Reading<std::vector<Module>> modules, Count allocatable);

  [[nodiscard]] MemoryUsage usage() const override;
  [[nodiscard]] std::vector<MemoryModule> modules() const override;
  void describe(const Query& query, ProcessTable& processes, DeviceInfo& info) const override;
  void read_clocks(DeviceInfo& info) const override;
  void read_health(const Query& query, Health& health) const override;

 private:
  /// Clears `looks_idle` if any of the module is in use.
  [[nodiscard]] MemoryUsage read_module(const Module& module, bool& looks_idle) const;
  void read_details(DeviceInfo& info) const;

  const ze::Library& api_;
  std::vector<ze::MemoryProperties> memories_;
  ze::Handle sysman_;
  Reading<std::vector<Module>> modules_;
  Count allocatable_;
};

/// The power domains that add up to the device: its own, or else one for each tile.
[[nodiscard]] Reading<std::vector<ze::Handle>> power_domains(const ze::Library& api,
                                                             ze::Handle sysman);

/// The time between two looks at a running total.
inline constexpr std::chrono::milliseconds kSamplingTime(20);

void read_sensors(const ze::Library& api, ze::Handle sysman, DeviceInfo& info);

[[nodiscard]] Reading<std::vector<Process>> read_processes(const ze::Library& api,
                                                           ze::Handle sysman, ProcessTable& table);

}  // namespace accelscope::intel
