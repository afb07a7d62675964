#include "trace/analysis/window_filter.hpp"

#include <algorithm>

#include "trace/format/format.hpp"

namespace accelscope::trace {

bool WindowFilter::touches(std::int64_t start, std::int64_t end) const {
  return std::any_of(windows_.begin(), windows_.end(),
                     [&](const TimeRange& window) { return window.touches(start, end); });
}

bool WindowFilter::keeps_all(EventKind kind, std::int64_t start, std::int64_t end) const {
  const bool is_paired = kind == EventKind::begin || kind == EventKind::end ||
                         kind == EventKind::async_begin || kind == EventKind::async_end;
  return !is_paired && std::ranges::any_of(windows_, [&](const TimeRange& window) {
    return window.from_ns <= start && end <= window.to_ns;
  });
}

bool WindowFilter::keeps(const Track& track, const Event& event) {
  if (event.kind == EventKind::amount) return kept_last_;
  const bool inside = touches(event.time_ns, end_of(event));
  if (event.kind == EventKind::begin) {
    open_[track].emplace_back(event.name, inside);
  } else if (event.kind == EventKind::end) {
    auto& open = open_[track];
    const auto begin = std::find_if(open.rbegin(), open.rend(),
                                    [&](const auto& scope) { return scope.first == event.name; });
    if (begin == open.rend()) return false;
    const bool kept = begin->second;
    open.erase(begin.base() - 1);
    return kept;
  } else if (event.kind == EventKind::async_begin && inside) {
    open_async_.emplace(block_of(track), event.name, event.value);
  } else if (event.kind == EventKind::async_end) {
    return !open_async_.extract({block_of(track), event.name, event.value}).empty();
  }
  return inside;
}

void WindowFilter::apply(const Track& track, std::vector<Event>& events) {
  std::erase_if(events, [&](const Event& event) { return !(kept_last_ = keeps(track, event)); });
}

}  // namespace accelscope::trace
