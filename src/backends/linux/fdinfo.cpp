#include "backends/linux/fdinfo.hpp"

#include <algorithm>

#include "backends/linux/pci.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/usage.hpp"

namespace accelscope {
namespace {

// A region's size comes under up to three keys. Later ones are better, and none may be added.
constexpr std::string_view kSizeKeys[] = {"drm-total-", "drm-memory-", "drm-resident-"};

Count fdinfo_size(std::string_view text) {
  const auto bytes = parse_bytes(text);
  return bytes ? Count(*bytes) : Unknown{Reason::invalid, "fdinfo has a bad size"};
}

// Most drivers count nanoseconds. xe counts cycles, beside a total of its own.
EngineTimes read_engines(std::string_view text, std::uint64_t now_ns) {
  EngineTimes engines;
  while (!text.empty()) {
    std::string_view value = trim(take_until(text, '\n'));
    const std::string_view key = take_until(value, ':');
    value = trim(value);
    const auto number = parse_unsigned(take_until(value, ' '));
    const auto engine = [&](std::string_view prefix) {
      return number && key.starts_with(prefix) ? &engines[std::string(key.substr(prefix.size()))]
                                               : nullptr;
    };
    if (EngineTime* group = engine("drm-engine-capacity-")) {
      group->capacity = std::max<std::uint64_t>(*number, 1);
    } else if (EngineTime* timed = engine("drm-engine-")) {
      *timed = {*number, now_ns, timed->capacity};
    } else if (EngineTime* total = engine("drm-total-cycles-")) {
      total->elapsed = *number;
    } else if (EngineTime* counted = engine("drm-cycles-")) {
      counted->busy = *number;
    }
  }
  return engines;
}

}  // namespace

void accumulate(Count& sum, const Count& part) { sum = was_read(sum) ? add(sum, part) : part; }

std::optional<DrmClient> parse_fdinfo(std::string_view text, std::uint64_t now_ns) {
  const auto address = parse_pci_address(find_value(text, "drm-pdev"));
  if (!address) return {};
  DrmClient client{*address, parse_unsigned(find_value(text, "drm-client-id"))};
  std::map<std::string_view, Count> regions;
  for (const std::string_view prefix : kSizeKeys) {
    for (std::string_view lines = text; !lines.empty();) {
      std::string_view line = trim(take_until(lines, '\n'));
      if (!line.starts_with(prefix) || line.starts_with("drm-total-cycles-")) continue;
      const std::string_view region = take_until(line, ':').substr(prefix.size());
      regions[region] = fdinfo_size(line);
    }
  }
  // amdxdna's standard keys count a buffer in its heap twice. Its own two keys do not.
  const std::string_view internal = find_value(text, "amdxdna_accel_driver-internal-alloc");
  const std::string_view external = find_value(text, "amdxdna_accel_driver-external-alloc");
  if (!internal.empty() && !external.empty()) {
    regions["memory"] = add(fdinfo_size(internal), fdinfo_size(external));
  }
  for (const auto& [region, bytes] : regions) {
    const bool on_device = region.starts_with("vram") || region.starts_with("local");
    accumulate(on_device ? client.device_bytes : client.system_bytes, bytes);
  }
  client.engines = read_engines(text, now_ns);
  return client;
}

Reading<double> busy_percent(const EngineTimes& before, const EngineTimes& after) {
  Reading<double> busiest = unsupported("fdinfo tells no engine's time");
  for (const auto& [name, now] : after) {
    const auto found = before.find(name);
    if (found == before.end() || now.elapsed <= found->second.elapsed) continue;
    // The kernel may let a total step back for a moment.
    const double share = static_cast<double>(now.busy - std::min(now.busy, found->second.busy)) /
                         static_cast<double>(now.elapsed - found->second.elapsed) /
                         static_cast<double>(now.capacity);
    busiest = {std::clamp(100 * share, busiest.value_or(0), 100.0), Source::derived};
  }
  return busiest;
}

}  // namespace accelscope
