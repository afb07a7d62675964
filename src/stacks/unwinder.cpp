#include "stacks/unwinder.hpp"

#include <unwind.h>

#include <algorithm>

namespace accelscope::stacks {
namespace {

constexpr std::size_t kMostFrames = 96;
constexpr std::size_t kMostWalks = 8192;

}  // namespace

[[gnu::noinline]] void Unwinder::unwind(std::vector<std::uintptr_t>& addresses,
                                        const Module* until) {
  const void* const depth = __builtin_frame_address(0);
  const auto give = [&](const Walk& walk) {
    addresses.resize(walk.frames.size() - (walk.stopped ? 1 : 0));
    for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = walk.frames[i].address;
  };
  // Outwards, so that a slot is read only once the frames inside it have proved to be the same.
  const auto in_place = [](const Frame& frame) { return *frame.slot == frame.address; };
  {
    const std::lock_guard lock(mutex_);
    for (const Walk& walk : walks_[depth]) {
      if (walk.until == until && std::all_of(walk.frames.begin(), walk.frames.end(), in_place)) {
        return give(walk);
      }
    }
  }

  struct Progress {
    Walk walk;
    const void* depth;
  } progress{{.until = until}, depth};
  const auto step = [](_Unwind_Context* context, void* state) {
    auto& [walk, start] = *static_cast<Progress*>(state);
    const Frame frame{reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context)) - 1,
                      _Unwind_GetIP(context)};
    if (frame.address == 0) return _URC_END_OF_STACK;
    if (frame.slot < start) return _URC_NO_REASON;  // This function's own.
    walk.frames.push_back(frame);
    walk.checkable &= *frame.slot == frame.address;
    walk.stopped = walk.until != nullptr && walk.until->holds(frame.address);
    return walk.stopped || walk.frames.size() == kMostFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &progress);
  give(progress.walk);

  if (!progress.walk.checkable) return;
  const std::lock_guard lock(mutex_);
  if (++remembered_ % kMostWalks == 0) walks_.clear();
  walks_[depth].push_back(std::move(progress.walk));
}

}  // namespace accelscope::stacks
