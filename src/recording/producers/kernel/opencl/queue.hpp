#pragma once

#include <memory>
#include <string>

#include "drivers/opencl.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::recording::cl {

using opencl::Handle;
using Owned = std::shared_ptr<void>;

/// The user's queue, with what its device can do and which clock it has.
class Queue {
 public:
  explicit Queue(Handle queue);

  [[nodiscard]] const opencl::Library& api() const { return *api_; }
  [[nodiscard]] Handle get() const { return queue_.get(); }
  [[nodiscard]] const std::string& build_options() const { return build_options_; }
  [[nodiscard]] const trace::Source& source() const { return source_; }
  [[nodiscard]] bool is_cpu() const { return is_cpu_; }
  [[nodiscard]] bool has_clock() const { return ns_per_tick_ > 0; }
  [[nodiscard]] double ns_per_tick() const { return ns_per_tick_; }
  [[nodiscard]] std::int64_t to_ns(std::uint64_t ticks) const {
    return static_cast<std::int64_t>(
        static_cast<double>(static_cast<std::int64_t>(ticks - first_tick_)) * ns_per_tick_);
  }

  [[nodiscard]] Owned device_buffer(std::size_t bytes) const;
  /// Memory that host and kernel share while it runs, or null if the device has none.
  [[nodiscard]] Owned shared_buffer(std::size_t bytes) const;

  void read(const Owned& buffer, std::size_t offset, std::size_t bytes, void* to) const;
  void write(const Owned& buffer, std::size_t bytes, const void* from) const;
  void finish() const;

  [[nodiscard]] trace::ClockSync sync_clock() const;

 private:
  struct Reading {
    std::uint64_t ticks = 0;
    std::uint64_t clock = 0;
    std::int64_t host_ns = 0;
    std::int64_t error_ns = 0;
  };

  void build_clock_kernel();
  [[nodiscard]] Reading read_clock() const;

  const opencl::Library* api_ = nullptr;
  Owned queue_;
  Handle context_ = nullptr;
  Handle device_ = nullptr;
  bool is_cpu_ = false;
  bool shares_memory_ = false;
  std::string build_options_;
  Owned clock_kernel_;
  Owned clock_buffer_;
  std::uint64_t first_tick_ = 0;
  double ns_per_tick_ = 0;
  trace::Source source_;
};

}  // namespace accelscope::recording::cl
