#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::ptx {

/// One cubin or PTX text in a fatbin.
struct FatbinEntry {
  bool is_ptx = false;
  std::uint32_t capability = 0;  ///< 90 for sm_90 and compute_90.
  std::uint64_t variant = 0;     ///< Not 0 for the likes of sm_90a and sm_100f.
  std::string_view stored;
  std::uint64_t flags = 0;
  std::uint64_t unpacked_size = 0;
  std::string_view options;  ///< For the assembler, if it is PTX.

  [[nodiscard]] bool runs_on(std::uint32_t device) const;
  [[nodiscard]] std::string unpack() const;
};

[[nodiscard]] bool is_fatbin(std::string_view bytes);
/// Of the first fatbin in `bytes`.
[[nodiscard]] std::uint64_t fatbin_size(std::string_view bytes);
/// Throws `bad_input`.
[[nodiscard]] std::vector<FatbinEntry> fatbin_entries(std::string_view bytes);

}  // namespace accelscope::ptx
