#pragma once

#include <memory>
#include <optional>
#include <span>

#include "recording/producers/kernel/cycle_clock.hpp"
#include "recording/producers/kernel/pool_shape.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::recording {

/// Where a session's memory is. Numbers are addresses for kernels, and all of it starts as zeros.
struct Addresses {
  u64 board = 0;
  u64 handle = 0;  ///< One of the board's switches, but never the first, which stays off.
  u64 pool = 0;
  u64 supply = 0;
  u64 witnesses = 0;
  protocol::Texts* texts = nullptr;
  bool is_direct = false;  ///< The pool and the supply are in host memory.
};

/// Where kernels run. It owns the memory that they share with the host.
class Target {
 public:
  virtual ~Target() = default;

  [[nodiscard]] virtual trace::Source describe() const = 0;
  [[nodiscard]] virtual CycleClock cycle_clock() const = 0;
  [[nodiscard]] virtual LogCounts log_counts() const = 0;
  [[nodiscard]] virtual u64 default_pool_bytes() = 0;

  /// Takes the memory. The calls below need it.
  virtual Addresses allocate(const PoolShape& shape) = 0;
  /// Zeroed host memory that copies are quick to and from. It lasts as long as this does.
  [[nodiscard]] virtual void* host_buffer(std::size_t bytes) = 0;

  // Copies run beside kernels. Those of one direction happen in order, and are done when their
  // `finish` returns. All of these throw after a fault.
  virtual void read(void* to, u64 from, std::size_t bytes) = 0;
  virtual void finish_reads() = 0;
  virtual void write(u64 to, const void* from, std::size_t bytes) = 0;
  virtual void finish_writes() = 0;

  /// Whether another thread's call can keep copies from starting, and whether one does just now.
  [[nodiscard]] virtual bool can_be_blocked() const { return false; }
  [[nodiscard]] virtual bool is_blocked() const { return false; }

  /// Whether a forked child has tried to record. One cannot use its parent's GPU.
  [[nodiscard]] virtual bool refused_a_child() const { return false; }

  /// Throws if a kernel has faulted.
  virtual void wait_for_kernels() = 0;
  /// Nothing where kernels use the host's clock.
  [[nodiscard]] virtual std::optional<trace::ClockSync> sync_clock() = 0;
};

/// Copies to or from memory that kernels or threads use meanwhile, with no word torn.
void copy_whole_words(void* to, const void* from, std::size_t bytes);

[[nodiscard]] std::unique_ptr<Target> make_cpu_target();
/// An empty selector is the calling thread's CUDA device. With `in_host_memory`, events are slow to
/// write, and each survives a fault.
[[nodiscard]] std::unique_ptr<Target> make_cuda_target(const std::string& selector,
                                                       bool in_host_memory);

}  // namespace accelscope::recording
