#pragma once

#include <map>
#include <vector>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

class Launches;

/// What a name stands for inside a kernel.
struct SiteKind {
  bool is_site = false;  ///< A line of the source.
  bool is_wait = false;  ///< A site that waits, or a scope that the user named as a wait.
};

[[nodiscard]] SiteKind site_kind(const Reader& reader, std::uint32_t name);

/// All warps that had one role in the launches of one kernel.
struct Crew {
  /// Those with one index in their blocks.
  struct Seat {
    std::uint64_t warps = 0;
    std::uint64_t total_ns = 0;
  };
  struct Site {
    std::uint64_t count = 0;
    std::uint64_t total_ns = 0;
    std::map<std::uint16_t, std::uint64_t> by_seat_ns;
  };
  static constexpr std::size_t kSeats = 64;  ///< Later ones share the last.

  std::vector<Seat> seats = std::vector<Seat>(kSeats);
  std::map<std::uint32_t, Site> sites;  ///< Sites and waits, by name.

  [[nodiscard]] std::uint64_t total_ns() const;
};

/// By the kernel's name in `Launches`, then the role's number.
using Crews = std::map<std::pair<std::uint32_t, std::uint32_t>, Crew>;

[[nodiscard]] std::vector<LineStats> list_lines(const Reader& reader, const Launches& launches,
                                                const Crews& crews,
                                                const std::vector<std::string>& roles);

}  // namespace accelscope::trace
