#include "report/details.hpp"

#include <vector>

#include "trace/analysis/event_text.hpp"

namespace accelscope::report {
namespace {

constexpr std::size_t kMostDetails = 20'000;
constexpr std::size_t kMostFrames = 100'000;

}  // namespace

std::uint32_t DetailList::add_name(std::uint32_t name) {
  if (const auto known = names_.find(name); known != names_.end()) return known->second;
  const trace::Details* details = reader_.details(name);
  if (details == nullptr || names_.size() == kMostDetails) return 0;
  Json attributes = Json::array();
  for (const trace::Attribute& one : details->attributes) {
    if (one.name != trace::attribute::kKind)
      attributes.push_back(Json::array({one.name, trace::value_text(one)}));
  }
  details_.push_back(Json::array({std::move(attributes), add_stack(details->stack)}));
  return names_.emplace(name, names_.size() + 1).first->second;
}

std::uint32_t DetailList::add_stack(std::uint32_t stack) {
  std::vector<std::uint32_t> unknown;
  for (; stack != 0 && !stacks_.contains(stack); stack = reader_.frame(stack).caller) {
    unknown.push_back(stack);
  }
  std::uint32_t number = stack != 0 ? stacks_[stack] : 0;
  for (; !unknown.empty() && stacks_.size() < kMostFrames; unknown.pop_back()) {
    const auto [text, added] =
        texts_.try_emplace(reader_.frame(unknown.back()).text, texts_.size() + 1);
    if (added) frame_texts_.push_back(text->first);
    frames_.push_back({text->second, number});
    number = stacks_.emplace(unknown.back(), stacks_.size() + 1).first->second;
  }
  return number;
}

Json DetailList::json() const {
  return {{"details", details_}, {"frames", frames_}, {"frame_texts", frame_texts_}};
}

}  // namespace accelscope::report
