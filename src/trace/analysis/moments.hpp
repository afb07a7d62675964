#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "accelscope/trace.hpp"
#include "trace/analysis/histogram.hpp"

namespace accelscope::trace {

/// Enough of some samples to tell their mean and variance.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    count += 1;
    sum += value;
    squares += value * value;
  }
  void add(const Moments& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
  }
  [[nodiscard]] Moments without(double value) const {
    return {count - 1, sum - value, squares - value * value};
  }
  [[nodiscard]] double mean() const { return sum / count; }
  /// 0 for fewer than two samples.
  [[nodiscard]] double variance() const {
    return count < 2 ? 0 : std::max(0.0, (squares - sum * mean()) / (count - 1));
  }
};

/// Adds samples that should all be alike, such as the launches of one kernel with one shape.
/// Differences between such sets are no noise.
inline void add_alike(Noise& noise, const Moments& total, const Moments& self) {
  if (total.count < 2) return;
  noise.degrees += static_cast<std::uint64_t>(total.count) - 1;
  noise.total_ns = std::hypot(noise.total_ns, std::sqrt(total.count * total.variance()));
  noise.self_ns = std::hypot(noise.self_ns, std::sqrt(self.count * self.variance()));
}

/// After `add_alike`. A percentile's error is how far it moves over the error of its rank.
inline void add_percentiles(Noise& noise, const Histogram& durations) {
  if (noise.degrees == 0) return;
  const auto error = [&](double share) {
    const double reach = std::sqrt(share * (1 - share) / static_cast<double>(noise.degrees + 1));
    return static_cast<double>(durations.quantile(share + reach) -
                               durations.quantile(share - reach)) /
           2;
  };
  noise.p50_ns = error(0.5);
  noise.p99_ns = error(0.99);
}

}  // namespace accelscope::trace
