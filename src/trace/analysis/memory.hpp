#pragma once

#include <map>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

/// When things happened in one ledger, on the host's clock.
struct Landmarks {
  std::int64_t peak_ns = 0;
  std::int64_t end_ns = 0;
  std::optional<FailedAllocation> failure;
};

/// By source.
[[nodiscard]] std::map<std::uint32_t, Landmarks> find_landmarks(Reader& reader);

/// The peaks of one device in two runs. Each is the sum of its processes' own peaks.
struct PeakChange {
  struct Owner {
    std::string title;
    std::int64_t before_bytes = 0;
    std::int64_t after_bytes = 0;
  };

  std::string device;
  std::optional<std::int64_t> before_bytes;  ///< Absent if that run did not use the device.
  std::optional<std::int64_t> after_bytes;
  std::vector<Owner> owners;  ///< Those that changed, the largest growth first.
  bool regressed = false;
};

[[nodiscard]] std::vector<PeakChange> diff_peaks(const std::vector<DeviceLedger>& before,
                                                 const std::vector<DeviceLedger>& after,
                                                 std::optional<double> threshold_percent);

}  // namespace accelscope::trace
