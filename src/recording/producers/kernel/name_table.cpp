#include "recording/producers/kernel/name_table.hpp"

#include <thread>

#include "core/parse.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

constexpr std::string_view kLost = "(lost name)";
constexpr std::string_view kTooMany = "(too many names)";

}  // namespace

// A site is its name alone, or has its line, file and text too.
u32 intern_listed(Output& output, std::string_view text) {
  const bool is_site = text.starts_with("loop ") || text.starts_with("wait ");
  const std::vector<std::string_view> parts = split(text, kSiteSeparator);
  if (!is_site || parts.size() < 2) return output.intern(text);
  trace::Details details{{{trace::attribute::kSite, std::string(text.substr(0, 4))}}};
  if (const auto line = parse_unsigned(parts[1]); line > 0U && parts.size() == 4) {
    details.attributes.push_back({trace::attribute::kFile, std::string(parts[2])});
    details.attributes.push_back({trace::attribute::kLine, static_cast<std::int64_t>(*line)});
    if (!parts[3].empty())
      details.attributes.push_back({trace::attribute::kSourceText, std::string(parts[3])});
  }
  return output.intern(parts[0], details);
}

// Another warp may still be sending the text, or may have been stopped half-way by a fault.
std::string_view NameTable::text(u32 slot) const {
  if (slot >= kNameSlots) return kTooMany;
  u32 place = 0;
  for (int tries = 0; (place = __atomic_load_n(texts_.places + slot, __ATOMIC_ACQUIRE)) == 0;
       ++tries) {
    if (tries == 1000) return kLost;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (place > kTextWords) return kTooMany;
  return {reinterpret_cast<const char*>(texts_.words + place),
          std::min<std::size_t>(texts_.words[place - 1], (kMaxListWords - 1) * sizeof(u32))};
}

u32 NameTable::learn(u32 slot) {
  if (slot >= names_.size()) names_.resize(slot + 1, kUnknown);
  return names_[slot] = output_.intern(text(slot));
}

const std::vector<u32>& NameTable::list(u32 slot) {
  const auto [found, added] = lists_.try_emplace(slot);
  if (!added) return found->second;
  std::string_view rest = text(slot);
  for (std::size_t end = 0; (end = rest.find('\0')) != std::string_view::npos;) {
    found->second.push_back(intern_listed(output_, rest.substr(0, end)));
    rest.remove_prefix(end + 1);
  }
  return found->second;
}

u32 NameTable::lost() { return output_.intern(kLost); }

}  // namespace accelscope::recording
