#pragma once

#include <unordered_map>
#include <vector>

#include "accelscope/detail/protocol.hpp"
#include "recording/output.hpp"

namespace accelscope::recording {

/// The output's number for one entry of a list of names.
[[nodiscard]] std::uint32_t intern_listed(Output& output, std::string_view text);

/// One thread's way from the texts that kernels have sent to the names of the output.
class NameTable {
 public:
  NameTable(const protocol::Texts& texts, Output& output) : texts_(texts), output_(output) {}

  [[nodiscard]] std::uint32_t name(std::uint32_t slot) {
    return slot < names_.size() && names_[slot] != kUnknown ? names_[slot] : learn(slot);
  }
  [[nodiscard]] const std::vector<std::uint32_t>& list(std::uint32_t slot);
  /// For a place that its list does not have.
  [[nodiscard]] std::uint32_t lost();

 private:
  static constexpr std::uint32_t kUnknown = 0xFFFF'FFFF;

  std::uint32_t learn(std::uint32_t slot);
  [[nodiscard]] std::string_view text(std::uint32_t slot) const;

  const protocol::Texts& texts_;
  Output& output_;
  std::vector<std::uint32_t> names_;
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> lists_;
};

}  // namespace accelscope::recording
