#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "accelscope/machine.hpp"

namespace accelscope::live {

/// The share of the memory that is not free, from 0 to 1.
[[nodiscard]] std::optional<float> share_taken(const Memory& memory);

/// The last few minutes of each device, partition and the host.
class History {
 public:
  static constexpr std::size_t kLength = 300;

  /// Shares from 0 to 1, oldest first.
  using Shares = std::deque<std::optional<float>>;
  struct Track {
    Shares utilization;
    Shares memory;
  };

  void add(const Machine& machine);
  [[nodiscard]] const Track& of(const std::string& id) const { return tracks_.at(id); }

  /// {"<id>": {"utilization": [...], "memory": [...]}}, with null for unknown.
  [[nodiscard]] std::string json() const;

 private:
  std::map<std::string, Track> tracks_;
};

}  // namespace accelscope::live
