#pragma once

#include "drivers/cupti.hpp"
#include "inject/cuda/device_book.hpp"
#include "inject/memory/tensors.hpp"

namespace accelscope::inject {

/// The allocations that are live, by the address or handle that frees them. Call it only while an
/// Entry is open.
class Allocations {
 public:
  /// Handles and addresses may have the same value.
  enum class Space : std::uint8_t { address, physical, array };
  using Key = std::pair<Space, std::uint64_t>;

  struct Allocation {
    DeviceBook* book = nullptr;
    Owner owner;
    std::int64_t bytes = 0;
    cupti::Context context = nullptr;  ///< Null if it outlives any.
    cuda::Pool pool = nullptr;
    int references = 1;  ///< Physical memory lives until it is released and unmapped.
    Ledger::Account account = 0;
    std::uint64_t serial = 0;  ///< Tells it from a later one at the same address.
  };

  Allocations(Ledger& ledger, Tensors& tensors) : ledger_(ledger), tensors_(tensors) {}

  [[nodiscard]] const Allocation* find(const Key& key) const;
  /// The physical memory that is mapped at this address, or null.
  [[nodiscard]] const Allocation* mapped_at(std::uint64_t address) const;

  void add(Ledger::Entry& entry, const Key& key, Allocation allocation);
  void retain(const Key& key);
  /// `stack` is the release's own.
  void release(Ledger::Entry& entry, const Key& key, std::uint32_t stack);
  void map(Ledger::Entry& entry, std::uint64_t address, std::int64_t size, std::uint64_t handle);
  void unmap(Ledger::Entry& entry, std::uint64_t address, std::uint64_t size, std::uint32_t stack);
  void release_all(Ledger::Entry& entry, const std::function<bool(const Allocation&)>& chosen);

 private:
  void post(Ledger::Entry& entry, const Allocation& allocation, int sign);

  Ledger& ledger_;
  Tensors& tensors_;
  std::map<Key, Allocation> live_;
  std::uint64_t last_serial_ = 0;
  std::map<std::uint64_t, std::uint64_t> mappings_;  // Handles, by address.
};

}  // namespace accelscope::inject
