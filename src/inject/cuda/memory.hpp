#pragma once

#include <array>
#include <set>
#include <unordered_set>

#include "inject/cuda/allocations.hpp"
#include "inject/cuda/memory_calls.hpp"

namespace accelscope::inject {

/// Keeps the ledger from the driver's calls. Thread-safe.
class CudaMemory {
 public:
  CudaMemory(const LoadedDriver& driver, CudaDevices& devices);

  /// Tells of a driver function that CUPTI has. Returns what it does to memory.
  MemoryFunction::Effect add_function(std::uint32_t id, std::string_view name);
  /// Returns whether the call makes a first launch likely.
  bool on_call(std::uint32_t id, const cupti::Call& call);

  /// Whether the ledger is on. The first time that it is, this takes stock of what is there.
  [[nodiscard]] bool keep_up(bool driver_has_started);
  /// Whether a function was found lately, and so may be about to have its first launch.
  [[nodiscard]] bool expects_launches() const;
  [[nodiscard]] bool is_quiet();
  /// Reads the driver's figures, and writes all that is only summed.
  void reconcile();
  /// What this thread takes of the devices between these two is the profiler's.
  void begin_own_call();
  void end_own_call(const char* library);

 private:
  /// The call that a thread is in.
  struct Open {
    std::uint32_t id = 0;
    DeviceBook* book = nullptr;
    bool measured = false;
    cuda::Pool pool = nullptr;
    std::uint64_t serial = 0;  // Of what it frees.
  };
  static constexpr int kMostDevices = 64;

  [[nodiscard]] DeviceBook* book_of(int ordinal);
  [[nodiscard]] std::vector<DeviceBook*> books();
  [[nodiscard]] bool is_first(std::uint32_t id, std::uint64_t handle, cupti::Context context);
  [[nodiscard]] Open begin(const MemoryFunction& function, const Parameters& parameters);
  void enter(std::uint32_t id, const cupti::Call& call);
  void end(const MemoryFunction& function, const cupti::Call& call, const Open& open);
  [[nodiscard]] Allocations::Allocation allocation_of(const MemoryFunction& function,
                                                      const cupti::Call& call, const Open& open);
  void apply(Ledger::Entry& entry, const MemoryFunction& function, const cupti::Call& call,
             const Open& open, Allocations::Allocation allocation, bool context_ended);
  void fail(DeviceBook& book, std::optional<std::uint64_t> asked);

  static thread_local Open open_;
  static thread_local std::vector<DeviceBook*> in_own_call_;

  const LoadedDriver& driver_;
  CudaDevices& devices_;
  Ledger& ledger_ = Ledger::get();
  Tensors tensors_;
  Allocations allocations_{ledger_, tensors_};
  std::array<MemoryFunction, cupti::kCallbackIds> functions_;
  std::atomic<bool> started_ = false;
  std::atomic<std::int64_t> readied_ns_ = 0;

  std::array<std::atomic<DeviceBook*>, kMostDevices> books_{};
  std::array<std::once_flag, kMostDevices> books_made_;
  std::array<std::atomic<std::size_t>, kMostDevices> stack_limits_{};

  std::mutex mutex_;
  std::unordered_set<std::uint64_t> seen_;
  std::set<cupti::Context> own_contexts_;  // Those that are not primary. Under the ledger's lock.
};

}  // namespace accelscope::inject
