#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "trace/analysis/histogram.hpp"
#include "trace/analysis/launches.hpp"
#include "trace/analysis/scope.hpp"

namespace accelscope::trace {

/// How long any of many spans lasts, in bounded memory. They must come roughly in order: what
/// arrives after half a million later ones counts only where it reaches past them.
class Coverage {
 public:
  void add(std::int64_t start, std::int64_t end);
  [[nodiscard]] std::uint64_t total_ns();

 private:
  void settle(std::size_t count);

  std::vector<std::pair<std::int64_t, std::int64_t>> spans_;
  std::int64_t settled_until_ = INT64_MIN;
  std::uint64_t settled_ns_ = 0;
};

/// Adds up the spans of device sources: kernels, copies, and the time between.
class DeviceWork {
 public:
  explicit DeviceWork(const Reader& reader) : reader_(reader) {}

  void add(const Scope& span, std::uint64_t bytes);
  /// Fills in `kernels`, `copies` and `devices`.
  void finish(Summary& summary);

 private:
  struct Kernel {
    Histogram durations;
    std::uint64_t total_ns = 0;
  };
  /// A name with its details. It is a gap if it has neither pointer.
  struct Variant {
    Kernel* kernel = nullptr;
    CopyStats* copy = nullptr;
    std::uint64_t count = 0;
    std::uint64_t total_ns = 0;
  };
  struct Device {
    Extent extent;
    Coverage busy;
    Coverage busy_or_unknown;
    std::set<std::uint64_t> streams;
  };

  Variant classify(std::uint32_t name);
  void list_kernels(Summary& summary);

  const Reader& reader_;
  FlatMap<std::uint64_t, Variant> variants_;
  std::unordered_map<std::string, Kernel> kernels_;
  std::map<std::string, CopyStats> copies_;
  std::map<std::uint32_t, Device> devices_;
};

}  // namespace accelscope::trace
