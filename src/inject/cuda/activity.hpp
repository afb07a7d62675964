#pragma once

#include <array>
#include <atomic>
#include <map>
#include <set>

#include "drivers/cupti.hpp"
#include "inject/cuda/devices.hpp"
#include "inject/process.hpp"

namespace accelscope::inject {

/// The same number on a call and on the work that it started. The in-kernel recorder's are lower.
[[nodiscard]] constexpr std::uint64_t flow_of(std::uint32_t correlation) {
  return std::uint64_t{1} << 40 | correlation;
}

/// Turns CUPTI's activity records into ours.
class ActivityReader {
 public:
  ActivityReader(Process& process, CudaDevices& devices) : process_(process), devices_(devices) {}

  /// From any thread: the stack of the call with this id.
  void note_stack(std::uint32_t correlation, std::uint32_t stack);

  /// From any thread: this stream is a session's, and its work is left out.
  void hide_stream(std::uint32_t context, std::uint32_t stream);

  /// From now on, each record gets the flow of its call.
  void link_to_calls() { links_ = true; }

  [[nodiscard]] bool has_seen_graph() const { return has_seen_graph_; }

  /// Call it before each batch of records.
  void read_clocks();
  /// False if the record has no times yet, or none that make sense.
  [[nodiscard]] bool read(const int* record, std::vector<Record>& records);

 private:
  /// A kernel's name, then the numbers that tell its variants apart.
  using Shape = std::array<std::uint32_t, 11>;
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>()(text);
    }
    std::size_t operator()(const Shape& shape) const {
      return (*this)({reinterpret_cast<const char*>(shape.data()), sizeof shape});
    }
  };
  static constexpr std::size_t kStacksKept = 1 << 20;

  using Streams = std::set<std::pair<std::uint32_t, std::uint32_t>>;

  template <class Work>
  [[nodiscard]] bool fill(const Work& work, std::uint32_t correlation, Record& record);
  std::uint32_t label_of(const cupti::Kernel& kernel);
  std::uint32_t label_of(const cupti::Transfer& transfer, std::uint32_t correlation);
  [[nodiscard]] std::uint32_t stack_of(std::uint32_t correlation) const;

  Process& process_;
  CudaDevices& devices_;
  std::int64_t began_ns_ = now_ns();
  std::atomic<bool> links_ = false;
  bool has_seen_graph_ = false;
  std::int64_t now_ns_ = 0;
  std::int64_t clock_offset_ns_ = 0;
  std::mutex hiding_mutex_;
  Streams to_hide_;
  Streams hidden_;
  std::map<std::uint32_t, std::uint16_t> sources_;
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> names_;
  std::unordered_map<Shape, std::uint32_t, Hash> labels_;
  // A correlation id above a stack, at the id's low bits. Made when first needed.
  std::once_flag stacks_made_;
  std::atomic<std::atomic<std::uint64_t>*> stacks_ = nullptr;
};

}  // namespace accelscope::inject
