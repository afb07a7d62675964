#include "trace/analysis/event_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/text.hpp"

namespace accelscope::trace {

std::string_view kind_name(EventKind kind) {
  constexpr std::array kNames{"begin", "end",    "instant",  "async_begin", "async_end", "counter",
                              "gauge", "signed", "unsigned", "float",       "address",   "launch",
                              "role",  "span",   "amount",   "allocation"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view kind_name(SourceKind kind) {
  constexpr std::array kNames{"kernel", "host",    "memory", "imported",
                              "device", "sensors", "ledger"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string value_text(const Event& event) {
  switch (event.kind) {
    case EventKind::counter:
    case EventKind::gauge:
    case EventKind::signed_value:
    case EventKind::allocation:
      return std::to_string(static_cast<std::int64_t>(event.value));
    case EventKind::float_value:
      return fmt::format("{}", std::bit_cast<double>(event.value));
    case EventKind::address_value:
      return fmt::format("{:#x}", event.value);
    default:
      return has_value(event.kind) ? std::to_string(event.value) : std::string();
  }
}

std::string value_text(const Attribute& attribute) {
  const auto* number = std::get_if<std::int64_t>(&attribute.value);
  return number != nullptr ? std::to_string(*number) : std::get<std::string>(attribute.value);
}

std::string attribute_text(const Details* details, std::string_view name) {
  if (details == nullptr) return {};
  const auto found = std::find_if(details->attributes.begin(), details->attributes.end(),
                                  [&](const Attribute& one) { return one.name == name; });
  return found != details->attributes.end() ? value_text(*found) : std::string();
}

std::string attributes_text(const std::vector<Attribute>& attributes) {
  std::string text;
  for (const Attribute& one : attributes) {
    if (one.name == attribute::kKind) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", one.name, value_text(one));
  }
  return text;
}

bool is_simulated(const Info& info) {
  return std::any_of(info.sources.begin(), info.sources.end(),
                     [](const Source& source) { return source.simulated; });
}

std::string source_title(const Source& source) {
  const bool says_so = lowercase(source.name).find("simulated") != std::string::npos;
  return source.simulated && !says_so ? source.name + " (simulated)" : source.name;
}

std::string track_title(const Reader& reader, const Track& track) {
  const SourceKind kind = reader.info().sources[track.source].kind;
  if (kind == SourceKind::kernel) {
    const std::string lane = track.lane != 0 ? fmt::format(" lane {}", track.lane) : "";
    return fmt::format("block {} warp {}{}", track.block, track.warp, lane);
  }
  if (kind == SourceKind::device && track.block == kGapTrack) return "gaps";
  std::string label = reader.track_label(track.source, track.block);
  if (!label.empty()) return label;
  return fmt::format("{} {}", kind == SourceKind::host ? "thread" : "track", track.block);
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) {
    if (static_cast<unsigned char>(character) < 0x20) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(character));
      continue;
    }
    if (character == '"' || character == '\\') quoted += '\\';
    quoted += character;
  }
  return quoted + '"';
}

}  // namespace accelscope::trace
