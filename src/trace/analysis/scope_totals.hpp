#pragma once

#include <string>

#include "accelscope/trace.hpp"
#include "trace/analysis/histogram.hpp"

namespace accelscope::trace {

/// A name has a row of a table for each of these.
enum class RowKind : std::uint8_t { scope, async, other_lanes, wait, kernel, copy };

/// A row from `NameRows` and a kind, as one small number.
struct RowKey {
  static constexpr std::uint32_t kKinds = 6;

  constexpr RowKey(std::uint32_t name_row, RowKind kind)
      : number(name_row * kKinds + static_cast<std::uint32_t>(kind)) {}
  constexpr explicit RowKey(std::uint32_t whole) : number(whole) {}
  [[nodiscard]] constexpr std::uint32_t name_row() const { return number / kKinds; }
  [[nodiscard]] constexpr RowKind kind() const { return static_cast<RowKind>(number % kKinds); }
  friend auto operator<=>(const RowKey&, const RowKey&) = default;

  std::uint32_t number;
};

struct ScopeTotals {
  Histogram durations;
  std::uint64_t total_ns = 0;
  std::uint64_t self_ns = 0;

  [[gnu::always_inline]] void add(std::uint64_t duration_ns, std::uint64_t own_ns) {
    durations.add(duration_ns);
    total_ns += duration_ns;
    self_ns += own_ns;
  }
  void add(const ScopeTotals& other) {
    durations.add(other.durations);
    total_ns += other.total_ns;
    self_ns += other.self_ns;
  }
  /// There must be a duration.
  [[nodiscard]] ScopeStats stats(std::string name, RowKind kind) const {
    return {std::move(name),
            durations.count(),
            total_ns,
            self_ns,
            durations.min(),
            durations.percentile(50),
            durations.percentile(99),
            durations.max(),
            kind == RowKind::async};
  }
};

}  // namespace accelscope::trace
