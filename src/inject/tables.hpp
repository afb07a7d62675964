#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "accelscope/trace.hpp"
#include "stacks/frame_tree.hpp"

namespace accelscope::inject {

/// One event on its way to a file.
struct Record {
  std::int64_t time_ns = 0;  ///< On CLOCK_MONOTONIC.
  std::uint64_t value = 0;
  std::uint64_t amount = 0;  ///< If `has_amount`.
  std::uint64_t track = 0;   ///< A stream, a queue or a thread.
  std::uint64_t launch = 0;
  std::uint64_t flow = 0;
  std::uint32_t label = 0;
  std::uint16_t source = 0;
  EventKind kind = EventKind::span;
  bool has_amount = false;
  bool of_ledger = false;
};

[[nodiscard]] std::int64_t now_ns();
[[nodiscard]] std::uint64_t this_thread_id();

/// What the numbers in a process's records stand for. They outlive any one file. Thread-safe.
class Tables {
 public:
  struct Label {
    const std::string* text = nullptr;
    trace::Details details;  ///< Its stack is one of `stacks`.
  };
  struct SourceEntry {
    trace::Source source;
    const char* track_noun = nullptr;  ///< "stream", or null for threads.
  };

  Tables();

  /// Once the table is full, a new label loses its stack and all but `essential` attributes.
  std::uint32_t label(std::string_view text, trace::Details details = {},
                      std::size_t essential = 1);
  [[nodiscard]] const Label& label_at(std::uint32_t index);

  std::uint16_t add_source(trace::Source source, const char* track_noun = nullptr);
  [[nodiscard]] const SourceEntry& source_at(std::uint16_t index);
  [[nodiscard]] std::vector<std::uint16_t> sources_of(trace::SourceKind kind);

  /// Each text goes once into each trace. Nothing is printed: the program owns its streams.
  void warn(std::string text);
  [[nodiscard]] std::vector<std::string> warnings();

  static constexpr std::uint16_t kHostSource = 0;

  stacks::FrameTree stacks;

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> texts_;
  std::unordered_map<std::string, std::uint32_t> indices_;
  std::deque<Label> labels_;
  std::deque<SourceEntry> sources_;
  std::vector<std::string> warnings_;
};

}  // namespace accelscope::inject
