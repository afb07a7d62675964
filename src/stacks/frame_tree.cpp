#include "stacks/frame_tree.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "stacks/symbols.hpp"

namespace accelscope::stacks {
namespace {

constexpr std::size_t kMostPythonFrames = 160;
// Past these, a new stack is cut to its outer part that is known already.
constexpr std::size_t kMostNodes = 1 << 18;
constexpr std::size_t kMostFrames = 1 << 16;

}  // namespace

FrameTree::FrameTree(std::vector<std::string> hidden) : hidden_(std::move(hidden)) {
  frames_.push_back({.text = "(too many frames)"});
}

std::uint32_t FrameTree::python_frame(const Python::Place& place) {
  if (const auto known = python_frames_.find(place); known != python_frames_.end()) {
    return known->second;
  }
  if (frames_.size() >= kMostFrames) return 0;
  if (python_frames_.size() >= kMostFrames) python_frames_.clear();
  const auto [line, added] = python_lines_.try_emplace(python_->describe(place), frames_.size());
  if (added) frames_.push_back({.text = line->first});
  return python_frames_[place] = line->second;
}

std::uint32_t FrameTree::native_frame(std::uintptr_t address, std::unique_lock<std::mutex>& lock) {
  if (const auto known = native_frames_.find(address); known != native_frames_.end()) {
    return known->second;
  }
  if (frames_.size() >= kMostFrames) return 0;
  auto module = std::find_if(modules_.begin(), modules_.end(),
                             [&](const Module& other) { return other.holds(address); });
  if (module == modules_.end()) {
    lock.unlock();  // The loader has a lock too.
    const Module generated{.path = "generated code", .start = address, .end = address + 1};
    Module found = module_at(reinterpret_cast<void*>(address)).value_or(generated);
    lock.lock();
    module = modules_.insert(modules_.end(), std::move(found));
  }
  const bool hidden = std::any_of(hidden_.begin(), hidden_.end(), [&](const std::string& start) {
    return module->name().starts_with(start);
  });
  const auto [entry, added] = native_frames_.try_emplace(address, frames_.size());
  if (added) {
    // A return address can belong to the next line, or even the next function.
    frames_.push_back(
        {.module = &*module, .address = address - 1 - module->bias, .hidden = hidden});
    if (!hidden) unnamed_.push_back(entry->second);
  }
  return entry->second;
}

std::uint32_t FrameTree::child(std::uint32_t parent, std::uint32_t frame) {
  const std::uint64_t key = std::uint64_t{parent} << 32 | frame;
  if (const auto known = children_.find(key); known != children_.end()) return known->second;
  if (nodes_.size() == kMostNodes) return parent;
  nodes_.push_back({parent, frame});
  return children_[key] = nodes_.size() - 1;
}

FrameTree::Stack FrameTree::capture() {
  std::vector<Python::Place> places;
  std::vector<std::uintptr_t> addresses;
  places.reserve(32);
  if (python_) python_->read(places, kMostPythonFrames);
  unwinder_.unwind(addresses, places.empty() ? nullptr : &python_->interpreter());

  Stack stack;
  const Module* innermost = nullptr;
  std::unique_lock lock(mutex_);
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    stack.id = child(stack.id, python_frame(*place));
  }
  for (auto address = addresses.rbegin(); address != addresses.rend(); ++address) {
    const std::uint32_t index = native_frame(*address, lock);
    const Frame& frame = frames_[index];
    if (frame.hidden) continue;
    stack.id = child(stack.id, index);
    if (frame.module != nullptr) innermost = frame.module;
  }
  if (innermost != nullptr) stack.library = innermost->library();
  return stack;
}

void FrameTree::name_native_frames() {
  std::map<const Module*, std::map<std::uint64_t, std::uint32_t>> wanted;
  std::unique_lock lock(mutex_);
  for (const std::uint32_t index : std::exchange(unnamed_, {})) {
    wanted[frames_[index].module][frames_[index].address] = index;
  }
  for (const auto& [module, indices] : wanted) {
    lock.unlock();
    std::vector<std::uint64_t> addresses;
    for (const auto& [address, index] : indices) addresses.push_back(address);
    std::vector<std::string> texts = describe_addresses(*module, addresses);
    lock.lock();
    auto text = texts.begin();
    for (const auto& [address, index] : indices) frames_[index].text = std::move(*text++);
  }
}

std::vector<std::string> FrameTree::frames(std::uint32_t stack) {
  for (bool named = false;; named = true) {
    std::vector<std::string> texts;
    {
      const std::lock_guard lock(mutex_);
      for (std::uint32_t node = stack; node != 0; node = nodes_[node].parent) {
        texts.push_back(frames_[nodes_[node].frame].text);
      }
    }
    if (named || std::find(texts.begin(), texts.end(), "") == texts.end()) {
      return {texts.rbegin(), texts.rend()};
    }
    name_native_frames();
  }
}

}  // namespace accelscope::stacks
