#include "trace/analysis/selection.hpp"

#include <charconv>

#include "core/fail.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {

NameMatcher::NameMatcher(const Reader& reader, std::vector<std::string> texts)
    : reader_(reader), texts_(std::move(texts)) {
  for (const std::string& text : texts_) {
    std::uint32_t id = 0;
    const char* end = text.data() + text.size();
    if (text.starts_with('#') && std::from_chars(text.data() + 1, end, id).ptr == end) {
      ids_.insert(id | kNumericId);
    }
  }
}

bool NameMatcher::matches(std::uint32_t name) {
  if ((name & kNumericId) != 0 && !ids_.contains(name)) return false;
  if (const bool* verdict = verdicts_.find(name)) return *verdict;
  std::string text = reader_.name(name);
  const bool match = std::find(texts_.begin(), texts_.end(), text) != texts_.end();
  (match ? matched_ : others_).insert(std::move(text));
  return verdicts_[name] = match;
}

void NameMatcher::check_all_matched() const {
  constexpr std::size_t kListed = 20;
  for (const std::string& text : texts_) {
    if (matched_.contains(text)) continue;
    std::set<std::string> seen = others_;
    seen.insert(matched_.begin(), matched_.end());
    std::string list;
    std::size_t listed = 0;
    for (const std::string& name : seen) {
      list += listed == 0 ? "; the names are " : ", ";
      list +=
          listed < kListed ? '"' + name + '"' : fmt::format("and {} more", seen.size() - listed);
      if (listed++ == kListed) break;
    }
    fail(ErrorCode::bad_input, "nothing is named \"{}\"{}", text, list);
  }
}

Selection::Selection(const Reader& reader, const Filter& filter, const Launches* launches)
    : block_(filter.block), names_(reader, filter.names) {
  const TimeRange all;
  if (filter.time.from_ns > filter.time.to_ns) {
    fail(ErrorCode::bad_input, "the time range ends before it starts");
  }
  const std::int64_t start = reader.info().start_ns;
  if (filter.time.from_ns != all.from_ns) time_.from_ns = start + bounded_time(filter.time.from_ns);
  if (filter.time.to_ns != all.to_ns) time_.to_ns = start + bounded_time(filter.time.to_ns);
  whole_tracks_ = names_.empty() && time_.from_ns == all.from_ns && time_.to_ns == all.to_ns;
  if (!filter.launch) return;
  const std::size_t count = launches->all().size();
  if (*filter.launch >= count) {
    fail(ErrorCode::bad_input, "there is no launch {}; the trace has {}", *filter.launch,
         count == 0 ? "none" : fmt::format("launches 0 to {}", count - 1));
  }
  launch_ = launches->all()[*filter.launch].place;
}

void Selection::check_all_found() const {
  if (block_ && !any_track_) {
    fail(ErrorCode::bad_input, "block {} recorded nothing{}", *block_,
         launch_ ? " in that launch" : "");
  }
  names_.check_all_matched();
}

}  // namespace accelscope::trace
