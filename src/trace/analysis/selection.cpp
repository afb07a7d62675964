#include "trace/analysis/selection.hpp"

#include <charconv>
#include <tuple>

#include "core/fail.hpp"
#include "trace/analysis/event_text.hpp"
#include "trace/analysis/kernel_names.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {
namespace {

// "; the names are "a", "b"", or nothing.
std::string listed(const char* what, const std::set<std::string>& names) {
  constexpr std::size_t kListed = 20;
  std::string list;
  std::size_t count = 0;
  for (const std::string& name : names) {
    list += count == 0 ? fmt::format("; the {} are ", what) : ", ";
    list += count < kListed ? '"' + name + '"' : fmt::format("and {} more", names.size() - count);
    if (count++ == kListed) break;
  }
  return list;
}

}  // namespace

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

bool NameMatcher::all_matched() const {
  return std::ranges::all_of(texts_, [&](const auto& text) { return matched_.contains(text); });
}

void NameMatcher::check_all_matched() const {
  for (const std::string& text : texts_) {
    if (matched_.contains(text)) continue;
    std::set<std::string> seen = others_;
    seen.insert(matched_.begin(), matched_.end());
    fail(ErrorCode::bad_input, "nothing is named \"{}\"{}", text, listed("names", seen));
  }
}

Selection::Selection(const Reader& reader, const Filter& filter, Launches& launches)
    : reader_(reader),
      launches_(launches),
      launch_(filter.launch),
      block_(filter.block),
      warp_(filter.warp),
      kernel_(filter.kernel),
      names_(reader, filter.names) {
  const TimeRange all;
  if (filter.time.from_ns > filter.time.to_ns) {
    fail(ErrorCode::bad_input, "the time range ends before it starts");
  }
  const std::int64_t start = reader.info().start_ns;
  if (filter.time.from_ns != all.from_ns) time_.from_ns = start + bounded_time(filter.time.from_ns);
  if (filter.time.to_ns != all.to_ns) time_.to_ns = start + bounded_time(filter.time.to_ns);
  all_tracks_ = !launch_ && !block_ && !warp_ && !kernel_;
  whole_tracks_ = names_.empty() && !kernel_ && !has_window();
  for (const auto& name : launches.names()) {
    kernels_.push_back(!kernel_ || (name && chooses_kernel(*name)));
  }
  if (const std::size_t count = launches.all().size(); launch_ >= count) {
    fail(ErrorCode::bad_input, "there is no launch {}; the trace has {}", *launch_,
         count == 0 ? "none" : fmt::format("launches 0 to {}", count - 1));
  }
}

bool Selection::chooses(const Track& track) {
  if (const Launch* launch = launches_.of(track)) {
    if (!kernels_[launch->name] || (launch_ && launches_.number(*launch) != *launch_)) return false;
    if (warp_ && track.warp != *warp_) return false;
  } else if (launch_ || warp_ ||
             (kernel_ && reader_.info().sources[track.source].kind != SourceKind::device)) {
    return false;
  }
  if (block_ && track.block != *block_) return false;
  return any_track_ = true;
}

bool Selection::chooses_kernel(const std::string& name) {
  if (kernel_matches(*kernel_, name)) return any_kernel_ = true;
  other_kernels_.insert(bare_name(name));
  return false;
}

bool Selection::is_other_work(std::uint32_t name) {
  if ((name & kNumericId) != 0) return false;
  if (const bool* known = other_work_.find(name)) return *known;
  const std::string kind = attribute_text(reader_.details(name), attribute::kKind);
  return other_work_[name] = kind == "kernel" ? !chooses_kernel(reader_.name(name)) : !kind.empty();
}

TimeRange Selection::time_of_launches() const {
  if (!has_window() && !launch_ && !kernel_) return {};
  Extent time;
  for (const Launch& launch : launches_.all()) {
    if (!has(launch)) continue;
    if (launch.extent.empty()) return {};
    time.add(launch.extent.start_ns, launch.extent.end_ns);
  }
  return {time.start_ns, time.end_ns};
}

void Selection::look_everywhere(Reader& reader, std::span<NameMatcher> others) {
  reader.rewind();
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      if (!has(run.track)) continue;
      for (const Event& event : run.events) {
        std::ignore = has(event);
        for (NameMatcher& matcher : others) std::ignore = matcher.matches(event.name);
      }
    }
    if (all_found() && std::ranges::all_of(others, &NameMatcher::all_matched)) return;
  }
}

bool Selection::all_found() const {
  return (!kernel_ || any_kernel_) && ((!block_ && !warp_) || any_track_) && names_.all_matched();
}

void Selection::check_all_found() const {
  if (kernel_ && !any_kernel_) {
    fail(ErrorCode::bad_input, "no kernel matches \"{}\"{}", *kernel_,
         listed("kernels", other_kernels_));
  }
  if ((block_ || warp_) && !any_track_) {
    fail(ErrorCode::bad_input, "{}{}recorded nothing{}",
         block_ ? fmt::format("block {} ", *block_) : "",
         warp_ ? fmt::format("warp {} ", *warp_) : "",
         launch_   ? " in that launch"
         : kernel_ ? " in that kernel"
                   : "");
  }
  names_.check_all_matched();
}

}  // namespace accelscope::trace
