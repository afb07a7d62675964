#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "stacks/python.hpp"
#include "stacks/unwinder.hpp"

namespace accelscope::stacks {

/// The stacks of a process, each distinct one kept once. Thread-safe.
class FrameTree {
 public:
  struct Stack {
    std::uint32_t id = 0;  ///< 0 is the empty stack.
    /// The module that made the call, or empty. It lasts as long as the tree.
    std::string_view library;
  };

  /// Frames are left out if their module's name starts with one of `hidden`.
  explicit FrameTree(std::vector<std::string> hidden);

  /// The calling thread's native frames up to the interpreter, inside its Python frames.
  [[nodiscard]] Stack capture();

  /// The outermost frame first. The first call after new native frames reads their files, so it is
  /// for a thread that the program does not wait for.
  [[nodiscard]] std::vector<std::string> frames(std::uint32_t stack);

 private:
  struct Frame {
    std::string text;  // Empty until a native frame is named.
    const Module* module = nullptr;
    std::uint64_t address = 0;
    bool hidden = false;
  };
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t frame = 0;
  };
  struct PlaceHash {
    std::size_t operator()(const Python::Place& place) const {
      return reinterpret_cast<std::size_t>(place.code) * 31 + place.offset;
    }
  };

  std::uint32_t python_frame(const Python::Place& place);
  std::uint32_t native_frame(std::uintptr_t address, std::unique_lock<std::mutex>& lock);
  std::uint32_t child(std::uint32_t parent, std::uint32_t frame);
  void name_native_frames();

  std::vector<std::string> hidden_;
  std::optional<Python> python_ = Python::find();
  Unwinder unwinder_;

  std::mutex mutex_;
  std::deque<Module> modules_;
  std::vector<Frame> frames_;
  std::vector<std::uint32_t> unnamed_;
  std::vector<Node> nodes_{Node{}};
  std::unordered_map<Python::Place, std::uint32_t, PlaceHash> python_frames_;
  std::unordered_map<std::string, std::uint32_t> python_lines_;
  std::unordered_map<std::uintptr_t, std::uint32_t> native_frames_;
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
};

}  // namespace accelscope::stacks
