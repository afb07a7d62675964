#include "recording/producers/kernel/pacer.hpp"

#include <algorithm>
#include <utility>

namespace accelscope::recording {
namespace {

constexpr std::uint64_t kWindow = 64;
// A handle may be captured in a graph, or never used. Then no launch starts, however long we wait.
constexpr auto kPatience = std::chrono::milliseconds(50);

}  // namespace

void Pacer::tell(const News& news) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t flow = std::max(news.started_flow, news_.started_flow);  // Replays are old.
  if (flow != news_.started_flow || news.free_chunks != news_.free_chunks) ++changes_;
  if (flow != news_.started_flow) before_latest_ = {news_.started_flow, news_.used_chunks};
  news_ = news;
  news_.started_flow = flow;
  if (flow >= newer_.flow + kWindow) older_ = std::exchange(newer_, {flow, news.used_chunks});
  told_.notify_all();
}

bool Pacer::fits(std::uint64_t flow) const {
  const std::uint64_t seen = news_.started_flow - older_.flow;
  if (seen == 0) return flow <= kWindow && (!news_.has_backlog || news_.free_chunks >= 4 * margin_);
  const std::uint64_t ahead = flow - std::min(flow, news_.started_flow);
  // A few launches say little, since each log takes its first chunk late.
  if (ahead > std::max(kWindow, 2 * news_.started_flow)) return false;
  const auto chunks_of = [&](std::uint64_t launches) {
    return launches * (news_.used_chunks - older_.used_chunks) / seen;
  };
  // The latest launch needs only what it has not taken yet.
  const std::uint64_t expected = chunks_of(news_.started_flow - before_latest_.flow);
  const std::uint64_t taken = news_.used_chunks - before_latest_.used_chunks;
  const std::uint64_t needed =
      chunks_of(ahead) + std::min(chunks_of(1), expected - std::min(expected, taken));
  // One that is larger than the pool gets the whole of it.
  return needed + margin_ <= news_.free_chunks || (ahead <= 1 && !news_.has_backlog);
}

bool Pacer::has_room(std::uint64_t flow) const {
  const std::lock_guard lock(mutex_);
  return fits(flow);
}

void Pacer::admit(std::uint64_t flow) {
  std::unique_lock lock(mutex_);
  while (!fits(flow) && gave_up_at_ != changes_) {
    const std::uint64_t changes = changes_;
    const auto patience = news_.has_backlog ? timeout_ : std::min(timeout_, kPatience);
    if (!told_.wait_for(lock, patience, [&] { return changes_ != changes || fits(flow); }))
      gave_up_at_ = changes;
  }
}

}  // namespace accelscope::recording
