#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

/// Gauges hold whole numbers. An imported source with this description holds them in millionths.
inline constexpr std::string_view kMillionthsJson = R"({"levels":"millionths"})";
inline constexpr std::int64_t kMillion = 1'000'000;

[[nodiscard]] inline bool holds_millionths(const Source& source) {
  return source.kind == SourceKind::imported && source.device_json == kMillionthsJson;
}

[[nodiscard]] inline double level_of(const Source& source, std::int64_t stored) {
  return static_cast<double>(stored) / (holds_millionths(source) ? kMillion : 1);
}

/// An OpenCL kernel cannot ask which compute unit runs it, so its `Run::sm` means nothing.
[[nodiscard]] inline bool knows_sms(const Source& source) {
  return source.kind != SourceKind::kernel || !source.name.starts_with("OpenCL ");
}

[[nodiscard]] inline bool knows_sms(const Summary& summary, const BlockStats& block) {
  const auto launch = std::ranges::find(summary.launches, block.launch, &LaunchStats::number);
  return launch == summary.launches.end() || knows_sms(summary.info.sources[launch->source]);
}

/// Whether a row stands for many names, because there were too many to tell apart.
[[nodiscard]] inline bool is_lumped(std::string_view name) {
  return name == "(other names)" || name == "(other ids)" || name == "(other kernels)" ||
         name == "(too many names)";
}

[[nodiscard]] inline bool has_lumped_rows(const Summary& summary) {
  const auto lumped = [](const auto& row) { return is_lumped(row.name); };
  return std::ranges::any_of(summary.scopes, lumped) ||
         std::ranges::any_of(summary.kernels, lumped);
}

}  // namespace accelscope::trace
