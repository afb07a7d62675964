#include "live/history.hpp"

#include <algorithm>
#include <cmath>

#include "system/json.hpp"
#include "views/cells.hpp"

namespace accelscope::live {

std::optional<float> share_taken(const Memory& memory) {
  if (!memory.free_bytes || memory.total_bytes.value_or(0) == 0) return {};
  return std::clamp(1 - static_cast<double>(*memory.free_bytes) / *memory.total_bytes, 0.0, 1.0);
}

void History::add(const Machine& machine) {
  decltype(tracks_) kept;
  std::vector<const DeviceInfo*> rows = views::rows_of(machine);
  rows.push_back(&machine.host);
  for (const DeviceInfo* device : rows) {
    if (kept.contains(device->id)) continue;
    Track& track = kept[device->id] = std::move(tracks_[device->id]);
    const Reading<double>& percent = device->utilization_percent;
    track.utilization.push_back(percent ? std::optional<float>(std::clamp(*percent / 100, 0.0, 1.0))
                                        : std::nullopt);
    track.memory.push_back(share_taken(device->memory));
    if (track.memory.size() <= kLength) continue;
    track.utilization.pop_front();
    track.memory.pop_front();
  }
  tracks_ = std::move(kept);
}

std::string History::json() const {
  const auto list = [](const Shares& shares) {
    OrderedJson array = OrderedJson::array();
    for (const auto& share : shares) {
      array.push_back(share ? OrderedJson(std::round(*share * 1000.0) / 1000) : OrderedJson());
    }
    return array;
  };
  OrderedJson all = OrderedJson::object();
  for (const auto& [id, track] : tracks_) {
    all[id] = {{"utilization", list(track.utilization)}, {"memory", list(track.memory)}};
  }
  return dump_json(all, false);
}

}  // namespace accelscope::live
