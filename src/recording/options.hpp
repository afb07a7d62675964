#pragma once

#include <map>
#include <string>

#include "accelscope/session.hpp"

namespace accelscope::recording {

/// Throws `bad_input`, naming the option.
void validate(const SessionOptions& options);

[[nodiscard]] inline bool waits_for_ever(const SessionOptions& options) {
  return options.timeout >= std::chrono::minutes(2);
}

[[nodiscard]] inline bool records_every_block(const SessionOptions& options) {
  return options.first_block == 0 && options.block_count == UINT64_MAX && options.block_stride == 1;
}
[[nodiscard]] inline bool records_every_warp(const SessionOptions& options) {
  return records_every_block(options) && options.warp_mask == UINT32_MAX;
}

[[nodiscard]] std::uint32_t drain_threads_for(const SessionOptions& options);

/// Counts the launches of each kernel, and says which of them record.
class LaunchChoice {
 public:
  explicit LaunchChoice(const SessionOptions& options)
      : most_(options.launch_count), stride_(options.launch_stride) {}

  [[nodiscard]] bool takes(std::string_view kernel);

 private:
  std::uint64_t most_;
  std::uint64_t stride_;
  std::map<std::string, std::uint64_t, std::less<>> counts_;
};

}  // namespace accelscope::recording
