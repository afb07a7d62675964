#pragma once

#include <array>
#include <string>
#include <vector>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

/// Finished scopes, kernels and copies, as columns. Rows come as they end in the file.
struct Spans {
  static constexpr std::array kKinds{"scope", "async", "kernel", "copy", "gap"};

  /// What some rows in a row have in common. A number that does not apply is -1.
  struct Stretch {
    std::int64_t rows = 0;
    std::int64_t launch = -1;
    std::int64_t block = 0;
    std::uint32_t source = 0;
    std::uint32_t kernel = 0;  ///< These two are indices into `texts`.
    std::uint32_t role = 0;
    std::int32_t sm = -1;
    std::int16_t warp = -1;
    std::int16_t lane = -1;
    std::uint8_t kind = 0;  ///< An index into `kKinds`.
  };

  std::vector<std::string> texts{""};
  std::vector<std::uint32_t> name;     ///< An index into `texts`.
  std::vector<std::int64_t> start_ns;  ///< From the trace's first event.
  std::vector<std::int64_t> duration_ns;
  std::vector<std::int64_t> self_ns;
  std::vector<std::uint16_t> depth;
  std::vector<Stretch> stretches;
  std::uint64_t unpaired = 0;  ///< Begins and ends that were left out.
  std::uint64_t dropped = 0;
};

[[nodiscard]] Spans read_spans(Reader& reader, const Filter& filter = {});

}  // namespace accelscope::trace
