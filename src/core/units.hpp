#pragma once

#include <cstdint>
#include <string>

namespace accelscope {

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// "512 B", "11.2 GiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

/// "850 ns", "1.25 ms".
[[nodiscard]] std::string format_duration(double nanoseconds);

/// "1,234,567".
[[nodiscard]] std::string format_count(std::uint64_t count);

}  // namespace accelscope
