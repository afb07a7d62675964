#include "trace/analysis/sites.hpp"

#include <cctype>
#include <tuple>

#include "core/parse.hpp"
#include "core/text.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/launches.hpp"

namespace accelscope::trace {
namespace {

bool is_named_as_wait(const std::string& name) {
  const std::string text = lowercase(name);
  if (text.find("wait") != text.npos || text.find("barrier") != text.npos) return true;
  const std::size_t at = text.find("sync");  // But not "async".
  return at != text.npos && (at == 0 || text[at - 1] != 'a');
}

}  // namespace

SiteKind site_kind(const Reader& reader, std::uint32_t name) {
  const std::string site = attribute_text(reader.details(name), attribute::kSite);
  if (site.empty()) return {.is_wait = is_named_as_wait(reader.name(name))};
  return {.is_site = true, .is_wait = site == "wait"};
}

std::uint64_t Crew::total_ns() const {
  std::uint64_t total = 0;
  for (const Seat& seat : seats) total += seat.total_ns;
  return total;
}

std::vector<LineStats> list_lines(const Reader& reader, const Launches& launches,
                                  const Crews& crews, const std::vector<std::string>& roles) {
  std::vector<LineStats> lines;
  for (const auto& [key, crew] : crews) {
    for (const auto& [name, site] : crew.sites) {
      const SiteKind kind = site_kind(reader, name);
      if (!kind.is_site) continue;
      const Details* details = reader.details(name);
      const auto line = parse_unsigned(attribute_text(details, attribute::kLine));
      lines.push_back({launches.name(key.first), roles[key.second], reader.name(name), kind.is_wait,
                       attribute_text(details, attribute::kFile),
                       static_cast<std::uint32_t>(line.value_or(0)),
                       attribute_text(details, attribute::kSourceText), site.count, site.total_ns,
                       crew.total_ns()});
    }
  }
  std::ranges::sort(lines, {}, [](const LineStats& line) {
    return std::tie(line.kernel, line.file, line.line, line.name, line.role);
  });
  return lines;
}

}  // namespace accelscope::trace
