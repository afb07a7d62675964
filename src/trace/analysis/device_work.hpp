#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "trace/analysis/histogram.hpp"
#include "trace/analysis/launches.hpp"
#include "trace/analysis/moments.hpp"
#include "trace/analysis/scope.hpp"
#include "trace/analysis/scope_totals.hpp"

namespace accelscope::trace {

/// Times between spans.
struct Gaps {
  struct Sum {
    std::uint64_t count = 0;
    std::uint64_t total_ns = 0;
    Extent longest;
  };

  Sum brief;    ///< As long as it takes a host to launch something.
  Sum lengthy;  ///< Longer.
};

/// How long any of many spans lasts, in bounded memory. They must come roughly in order: what
/// arrives after half a million later ones counts only where it reaches past them.
class Coverage {
 public:
  void add(std::int64_t start, std::int64_t end);
  [[nodiscard]] std::uint64_t total_ns();
  /// After `total_ns`.
  [[nodiscard]] const Gaps& gaps() const { return gaps_; }

 private:
  void settle(std::size_t count);

  std::vector<std::pair<std::int64_t, std::int64_t>> spans_;
  std::int64_t settled_until_ = INT64_MIN;
  std::uint64_t settled_ns_ = 0;
  Gaps gaps_;
};

/// Adds up the spans of device sources: kernels, copies, and the time between.
class DeviceWork {
 public:
  /// The launches of one kernel and shape with some sites, and those without any.
  struct Twins {
    std::string kernel;
    std::string sites;
    Moments twins;
    std::int64_t fastest_ns = INT64_MAX;
    Moments plain;
  };

  explicit DeviceWork(const Reader& reader) : reader_(reader) {}

  /// Returns whether it is a kernel or a copy, or nothing for a gap.
  std::optional<RowKind> add(const Scope& span, std::uint64_t bytes);
  /// Fills in `kernels`, `copies` and `devices`.
  void finish(Summary& summary);
  /// These two after `finish`.
  [[nodiscard]] const Gaps& gaps(std::uint32_t source) const {
    return devices_.at(source).busy_or_unknown.gaps();
  }
  [[nodiscard]] const std::vector<Twins>& twins() const { return twins_; }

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
    std::int64_t min_ns = INT64_MAX;
    Moments durations;
  };
  struct Device {
    Extent extent;
    Coverage busy;
    Coverage busy_or_unknown;
    std::set<std::uint64_t> streams;
  };

  Variant classify(std::uint32_t name);
  using Variants = std::vector<std::pair<std::uint32_t, Variant>>;

  void list_kernels(Summary& summary);
  void compare_twins(const std::string& kernel, const Variants& variants);

  const Reader& reader_;
  FlatMap<std::uint64_t, Variant> variants_;
  std::unordered_map<std::string, Kernel> kernels_;
  std::map<std::string, CopyStats> copies_;
  std::map<std::uint32_t, Device> devices_;
  std::vector<Twins> twins_;
};

}  // namespace accelscope::trace
