#pragma once

#include "backends/backend.hpp"

namespace accelscope {

/// A device whose every answer is given up front: a simulated one, or one from a snapshot.
class FixedProbe final : public Probe {
 public:
  explicit FixedProbe(DeviceInfo info) {
    for (DeviceInfo& part : info.partitions) {
      partitions.push_back(std::make_shared<FixedProbe>(std::move(part)));
      partitions.back()->partition_index = partitions.size() - 1;
    }
    info.partitions.clear();
    identity = std::move(info);
    complete = true;
  }

  [[nodiscard]] MemoryUsage usage() const override { return identity.memory; }
  [[nodiscard]] std::vector<MemoryModule> modules() const override {
    return identity.memory.modules;
  }
  void read_health(const Query& /*query*/, Health& health) const override {
    health = identity.health;
  }
};

}  // namespace accelscope
