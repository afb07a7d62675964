#pragma once

#include "accelscope/session.hpp"
#include "ptx/probes.hpp"

namespace accelscope::twins {

/// What a recording asks to see inside kernels.
struct Request {
  /// Throws `bad_input`.
  [[nodiscard]] static Request from_environment();

  /// By its name as it is mangled, or as the summary shows it.
  [[nodiscard]] bool matches(const std::string& kernel) const;
  /// Whether a kernel's or a graph's launch of this number, from 0, runs the twin.
  [[nodiscard]] bool chooses(std::uint64_t launch) const;
  [[nodiscard]] bool is_done_after(std::uint64_t launch) const;
  /// A sheet is for all warps, and is read only now and then.
  [[nodiscard]] bool allows_sheets() const;

  std::string pattern;
  ptx::ProbeOptions probes;
  std::uint64_t warm_up = 0;
  std::uint64_t launches = 0;
  std::uint64_t every = 1;
  std::filesystem::path folder;
  std::filesystem::path cache;  ///< Empty if there is no home folder.
  SessionOptions session;       ///< Without a device and a path.
};

}  // namespace accelscope::twins
