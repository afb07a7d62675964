#pragma once

#include <string>
#include <string_view>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

/// "instant", "counter", "float".
[[nodiscard]] std::string_view kind_name(EventKind kind);
[[nodiscard]] std::string_view kind_name(SourceKind kind);

[[nodiscard]] constexpr bool is_debug_value(EventKind kind) {
  return kind >= EventKind::signed_value && kind <= EventKind::address_value;
}

/// The value as its kind reads it, or empty if the kind has none.
[[nodiscard]] std::string value_text(const Event& event);

/// Whether its events are samples of the machine, and of no track.
[[nodiscard]] constexpr bool is_sampled(SourceKind kind) {
  return kind == SourceKind::memory || kind == SourceKind::sensors;
}

/// Whether `explain_memory` reads this run, and those who look for scopes and marks should not.
[[nodiscard]] inline bool is_of_ledger(const Info& info, const Run& run) {
  return info.sources[run.track.source].kind == SourceKind::ledger;
}

[[nodiscard]] std::string value_text(const Attribute& attribute);
/// The value of the attribute of this name, or empty. `details` may be null.
[[nodiscard]] std::string attribute_text(const Details* details, std::string_view name);
/// "grid 8x1x1, registers 32", without the kind.
[[nodiscard]] std::string attributes_text(const std::vector<Attribute>& attributes);

/// Whether any source is.
[[nodiscard]] bool is_simulated(const Info& info);

/// The name, which says so if the source is simulated.
[[nodiscard]] std::string source_title(const Source& source);

/// "block 3 warp 1", "thread 4411", or the track's own label.
[[nodiscard]] std::string track_title(const Reader& reader, const Track& track);

/// In quotes, with all that JSON needs escaped.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace accelscope::trace
