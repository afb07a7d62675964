#include "recording/history.hpp"

#include <algorithm>
#include <unordered_map>

namespace accelscope::recording {
namespace {

constexpr std::size_t kMostCarried = 1 << 14;

auto key_of(const Track& track) {
  return std::tuple(track.source, track.launch, track.block, int{track.warp}, int{track.lane});
}

}  // namespace

std::size_t History::StoredRun::bytes() const {
  std::size_t total = sizeof(StoredRun) + events.size() * sizeof(Event);
  for (const std::string& name : names) total += sizeof(std::string) + name.size();
  return total;
}

void History::add(const Run& run, Names names) {
  const Clock::time_point now = Clock::now();
  StoredRun stored{now, run, {run.events.begin(), run.events.end()}};
  if (!names.empty()) {
    std::unordered_map<std::uint32_t, std::uint32_t> places;
    for (Event& event : stored.events) {
      const auto [place, added] = places.try_emplace(event.name, stored.names.size());
      if (added) stored.names.push_back(names[event.name]);
      event.name = place->second;
    }
  }
  auto kept = std::make_shared<const StoredRun>(std::move(stored));
  const std::lock_guard lock(mutex_);
  bytes_ += kept->bytes();
  runs_.push_back(std::move(kept));
  forget_old(now);
}

void History::forget_old(Clock::time_point now) {
  while (!runs_.empty() && (bytes_ > most_bytes_ || now - runs_.front()->arrived > window_)) {
    const StoredRun& oldest = *runs_.front();
    cut_until_ = oldest.arrived + window_;
    bytes_ -= oldest.bytes();
    if (!oldest.names.empty()) carry_open_scopes(oldest);
    runs_.pop_front();
  }
}

void History::carry_open_scopes(const StoredRun& forgotten) {
  const auto entry = open_.try_emplace(key_of(forgotten.run.track)).first;
  StoredRun& open = entry->second;
  open.run.track = forgotten.run.track;
  for (const Event& event : forgotten.events) {
    const std::string& name = forgotten.names[event.name];
    if (event.kind == EventKind::begin && open_count_ < kMostCarried) {
      open.events.push_back(event);
      open.names.push_back(name);
      ++open_count_;
    } else if (event.kind == EventKind::end) {
      const auto found = std::find(open.names.rbegin(), open.names.rend(), name);
      if (found == open.names.rend()) continue;
      const auto place = open.names.rend() - found - 1;
      open.events.erase(open.events.begin() + place);
      open.names.erase(open.names.begin() + place);
      --open_count_;
    }
  }
  if (open.events.empty()) open_.erase(entry);
}

History::Omissions History::replay(const std::function<void(const Run&, Names)>& visit) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  forget_old(now);
  auto runs = runs_;
  for (auto [key, open] : open_) {
    for (std::size_t i = 0; i < open.events.size(); ++i) open.events[i].name = i;
    runs.push_front(std::make_shared<const StoredRun>(std::move(open)));
  }
  Omissions omissions{cut_until_ > now};
  lock.unlock();

  std::map<TrackKey, std::size_t> depths;
  std::vector<Event> events;
  for (const auto& kept : runs) {
    const auto depth = depths.try_emplace(key_of(kept->run.track)).first;
    events.clear();
    for (const Event& event : kept->events) {
      if (event.kind == EventKind::end && depth->second == 0) {
        ++omissions.ends;
        continue;
      }
      if (event.kind == EventKind::begin) ++depth->second;
      if (event.kind == EventKind::end) --depth->second;
      events.push_back(event);
    }
    if (depth->second == 0) depths.erase(depth);
    Run run = kept->run;
    run.events = events;
    visit(run, kept->names);
  }
  return omissions;
}

}  // namespace accelscope::recording
